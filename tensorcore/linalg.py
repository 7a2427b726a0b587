"""Linear algebra."""

from tensorcore._tensor.manipulation import matrix_transpose
from tensorcore._tensor.norms import vector_norm

__all__ = ["matrix_transpose", "vector_norm"]
