"""Patches in three dimensions: their points, their weak rows, their links, and how to refine them."""
