"""The class through a term: its roster, groups and deadlines, and where each lab stands."""
