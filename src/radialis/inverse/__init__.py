"""Finding the constants and functions in [unknowns], from constraints and from [data]."""
