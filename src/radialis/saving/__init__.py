"""A solution and its problem as one file. docs/saving.md describes the format."""
