"""The terms that corners give a solution."""
