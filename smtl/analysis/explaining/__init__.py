"""The steps and values that make a formula hold or fail along one trace."""
