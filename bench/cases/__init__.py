"""Each module here is a group of the benchmark, and lists its cases in `CASES`."""
