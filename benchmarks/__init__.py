"""Times of every feature, of growing inputs and of rival solvers. See docs/speed.md."""
