"""Training one network on a problem or on data: its loss, its cycle, and the paper's experiment."""
