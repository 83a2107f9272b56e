"""Formulas to expressions: parsing, operators, derivatives, compiling and bounding."""
