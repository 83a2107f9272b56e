"""Four to ten dimensions: one patch, whose neurons are chosen by what they take off the residual."""
