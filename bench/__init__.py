"""Times tensorcore against its peers. See bench/README.md."""
