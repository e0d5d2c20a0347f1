"""Similarities between RNAs and between diseases: array numerics with no I/O."""
