"""Random walks on typed networks: sparse array numerics, with no I/O."""
