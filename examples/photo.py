"""Prepares a photograph for a neural network, with the same code on NumPy and on tensorcore."""

import timeit
from types import ModuleType
from typing import Any

import numpy as np
import skimage.data

import tensorcore as tc

MEAN = [0.485, 0.456, 0.406]
DEVIATION = [0.229, 0.224, 0.225]
RGB_TO_YUV = [[0.299, 0.587, 0.114], [-0.147, -0.289, 0.436], [0.615, -0.515, -0.100]]


def preprocess(xp: ModuleType, photo: np.ndarray) -> tuple[Any, Any, Any]:
    """Returns the YUV planes and each plane's mean and deviation. `xp` is the library."""
    image = xp.asarray(photo)  # no copy
    image = image.astype(xp.float32) / 255
    image = (image - xp.asarray(MEAN, xp.float32)) / xp.asarray(DEVIATION, xp.float32)
    image = image[16:-16, 16:-16][:, ::-1]  # crop and flip
    planes = xp.ascontiguousarray(image.transpose(2, 0, 1))  # HWC to CHW
    planes = (xp.asarray(RGB_TO_YUV, xp.float32) @ planes.reshape(3, -1)).reshape(planes.shape)
    return planes, planes.mean(axis=(1, 2)), planes.std(axis=(1, 2))


def milliseconds(xp: ModuleType, photo: np.ndarray) -> float:
    return 1000 * min(timeit.repeat(lambda: preprocess(xp, photo), number=1, repeat=100))


def main() -> None:
    photo = skimage.data.astronaut()
    planes, means, deviations = ours = preprocess(tc, photo)
    for found, expected in zip(ours, preprocess(np, photo), strict=True):
        np.testing.assert_allclose(np.asarray(found), expected, atol=1e-5, strict=True)
    print(f"photograph  {photo.shape} {photo.dtype} -> {planes.shape} {planes.dtype}")
    print(f"means       {means}")
    print(f"deviations  {deviations}")
    print("The results match NumPy's.\n")

    # NumPy goes second, because its BLAS threads keep spinning after a call.
    our_time, numpy_time = milliseconds(tc, photo), milliseconds(np, photo)
    print(f"NumPy       {numpy_time:6.2f} ms")
    print(f"tensorcore  {our_time:6.2f} ms  ({numpy_time / our_time:.1f} times as fast)")


if __name__ == "__main__":
    main()
