"""Linear algebra."""

from tensorcore._tensor.manipulation import matrix_transpose
from tensorcore._tensor.norms import vector_norm
from tensorcore._tensor.products import matmul, tensordot, vecdot

__all__ = ["matmul", "matrix_transpose", "tensordot", "vecdot", "vector_norm"]
