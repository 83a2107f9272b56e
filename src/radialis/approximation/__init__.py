"""Patches with their weights: evaluating them, and taking numbers from them."""
