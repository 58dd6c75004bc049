"""Fresh data and numbers for a lab."""
