"""Shapes in three dimensions: triangles that hold a body's form, and the true surfaces that they stand for."""
