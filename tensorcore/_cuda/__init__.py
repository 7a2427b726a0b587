"""The CUDA back end: precompiled PTX, launched through the driver API."""
