"""Dtypes, layouts, storage, the op table and the back-end interface."""
