"""Libraries that expect NumPy's arrays accept tensors."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image

import tensorcore as tc
from support import assert_equal, to_tensor


def test_matplotlib_draws_the_same_picture(rng):
    def picture(x, grid):
        figure = Figure((3, 2), dpi=40)
        axes = [figure.add_axes((k % 3 / 3, k // 3 / 2, 1 / 3, 1 / 2)) for k in range(6)]
        axes[0].plot(x, x**2)
        axes[0].axhline(x.mean())
        axes[0].set_xlim(x.min(), x.max())
        axes[1].scatter(x, -x, c=x, s=abs(x))
        axes[2].hist(x, 5)
        axes[3].imshow(grid, vmax=grid.max())
        axes[4].contourf(grid)
        axes[5].bar(x[:3], x[3:6])
        for each in axes:
            each.set_axis_off()
        canvas = FigureCanvasAgg(figure)
        canvas.draw()
        return bytes(canvas.buffer_rgba())

    x, grid = rng.normal(size=20), rng.normal(size=(5, 6))
    assert picture(tc.asarray(x), tc.asarray(grid)) == picture(x, grid)


def test_pandas(rng):
    values = rng.normal(size=(4, 2))
    x, frame = tc.asarray(values), pd.DataFrame(values)
    pd.testing.assert_frame_equal(pd.DataFrame(x), frame)
    pd.testing.assert_frame_equal(pd.DataFrame({0: x[:, 0], 1: x[:, 1]}), frame)
    pd.testing.assert_frame_equal(frame.assign(z=x[:, 0]), frame.assign(z=values[:, 0]))
    pd.testing.assert_frame_equal(frame.iloc[tc.asarray([2, 0])], frame.iloc[[2, 0]])
    column = frame[0].rename(None)
    pd.testing.assert_series_equal(pd.Series(x[:, 0]), column)
    for doubled in column + x[:, 0], x[:, 0] + column, np.add(x[:, 0], column):
        pd.testing.assert_series_equal(doubled, 2 * column)
    pd.testing.assert_series_equal(column - x.max(), column - values.max())
    assert_equal(tc.asarray(frame), values)


@pytest.mark.parametrize("layout", ["c", "f", "reversed"])
@pytest.mark.parametrize("shape", [(4, 5), (4, 5, 3), (4, 5, 4)])
def test_pillow(rng, shape, layout):
    pixels = rng.integers(0, 256, shape, "uint8")
    assert_equal(tc.asarray(Image.fromarray(to_tensor(pixels, layout))), pixels)


def test_arrow_shares_a_tensors_memory():
    x = tc.arange(5.0)
    column = pa.array(x)
    assert column.to_pylist() == x.tolist()
    assert column.buffers()[1].address == pa.py_buffer(x).address == x.data_ptr
    assert pa.table({"x": x[::2]})["x"].to_pylist() == [0, 2, 4]


def test_a_tensor_shares_arrows_memory_and_cannot_write_it():
    column = pa.array([1, 2, 3, 4])
    x = tc.asarray(column[1:])
    assert x.tolist() == [2, 3, 4]
    assert x.data_ptr == column.buffers()[1].address + 8
    assert isinstance(x, tc.ReadOnlyTensor)
