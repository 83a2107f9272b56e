"""The equations as arrays, and what their form says about the problem."""
