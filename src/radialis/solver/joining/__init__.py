"""The patches coupled into one linear system."""
