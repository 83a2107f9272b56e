"""One patch: its neurons, its rows and their factorisation."""
