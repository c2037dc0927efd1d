"""Sources, to a list of recordings: folders, tables, BIDS, PhysioNet, MOABB, the simulation."""
