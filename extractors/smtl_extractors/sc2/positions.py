"""The columns in which this extractor writes where units are, for `occupancy` to find unasked."""

FORCES = {"agent": ("X_Friendly_*", "Y_Friendly_*"), "enemy": ("X_Enemy_*", "Y_Enemy_*")}
