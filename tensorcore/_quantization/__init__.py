"""Tensors of integer codes with a scale and a zero point."""
