"""Tensor and its subclasses, and their exchange with other libraries."""
