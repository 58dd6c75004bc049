"""The machinery behind `check` and `hand_in`. Keep this folder beside the notebook."""
