"""Steps of the build that setup.py calls."""
