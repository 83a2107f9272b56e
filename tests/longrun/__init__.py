"""Random problems with known answers, over every feature together: `python -m tests.longrun --help`."""
