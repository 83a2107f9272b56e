"""Families of neurons: their values and derivatives, and nothing about equations."""
