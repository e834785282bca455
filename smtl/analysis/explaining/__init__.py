"""Why a formula holds or fails along one trace."""
