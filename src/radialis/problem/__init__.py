"""The Problem, its file and its checks."""
