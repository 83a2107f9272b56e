"""Residual rows, joining, the error estimate and adaptivity."""
