"""Python functions and earlier solutions in place of formulas. Problems that have none never import this."""
