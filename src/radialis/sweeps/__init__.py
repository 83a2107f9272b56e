"""Solving one problem for many values of its defined names, on several processes or a cluster."""
