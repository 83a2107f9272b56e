"""The Solution that a solve returns."""
