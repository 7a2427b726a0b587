"""A light tensor library that behaves like NumPy and uses every core or a CUDA GPU."""
