import importlib.util
import shutil
from pathlib import Path

import numpy as np
import pytest

import tensorcore as tc
from support import LAYOUTS, assert_equal, random_array, to_tensor

DOCS = Path(__file__).parents[2] / "docs" / "extensions.md"


@pytest.fixture(scope="module")
def probe(tmp_path_factory, run_python_in):
    folder = tmp_path_factory.mktemp("probe")
    shutil.copy(Path(__file__).with_name("probe.pyx"), folder)
    with open(folder / "probe.pyx", "a") as source:
        source.write(DOCS.read_text().split("```cython")[1].split("```")[0])
    run_python_in(folder, "-m", "Cython.Build.Cythonize", "--inplace", "probe.pyx")
    spec = importlib.util.spec_from_file_location("probe", next(folder.glob("probe.*.so")))
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def test_shape_and_strides(probe):
    assert probe.describe(tc.zeros((6, 5), tc.int16)[::-2]) == [2, 3, -10, 2]
    assert probe.distance(tc.Layout((2, 3, 4), offset=5), 1, 2, 3) == 23


@pytest.mark.parametrize("layout", LAYOUTS)
def test_offsets(probe, layout):
    tensor = to_tensor(np.arange(12).reshape(3, 4), layout)
    for index in np.ndindex(3, 4):
        assert probe.element(tensor, *index) == (4 * index[0] + index[1],) * 3
        for must_exist in (True, False):
            assert (
                probe.index_at(tensor.layout, tensor.layout.offset_of(index), must_exist) == index
            )


def test_checked_forms_raise_without_the_gil(probe):
    with pytest.raises(IndexError, match="index 2 is out of bounds for axis 1"):
        probe.element([[1, 2]], 0, 2)
    padded = tc.Layout.padded((2, 3), 4)
    assert probe.index_at(padded, 3, False) is None
    with pytest.raises(IndexError, match="offset 3"):
        probe.index_at(padded, 3, True)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("shape", [(0, 3), (2, 3, 4), (700, 601)])
def test_the_iterator_in_the_parallel_loop(probe, rng, layout, shape):
    values, row = random_array(rng, shape, "int64"), random_array(rng, shape[-1], "int64")
    tensor = to_tensor(values, layout)
    probe.add_into(tensor, tc.read_only_tensor(row))
    assert_equal(tensor, values + row)


def test_unsafe_access_is_refused(probe):
    ones = tc.ones((1, 1), tc.int64)
    with pytest.raises(tc.ReadOnlyError, match="add_into"):
        probe.add_into(tc.as_read_only_tensor(ones), ones)
    with pytest.raises(TypeError, match="add_into: expected dtype int64, got float64"):
        probe.add_into(ones, tc.ones(1))
    for unstable in (None, tc.DynamicTensor(ones)):
        with pytest.raises(TypeError, match="fixed shape"):
            probe.add_into(unstable, ones)
    assert probe.element(tc.DynamicTensor(ones), 0, 0) == (1, 1, 1)


@pytest.mark.cuda
def test_gpu_memory_is_refused(probe):
    with pytest.raises(TypeError, match="to_device"):
        probe.element(tc.ones((1, 1), tc.int64, device="cuda"), 0, 0)


def test_the_example_in_the_docs(probe):
    tensor = tc.ones((2, 3), tc.float32)
    probe.clear_diagonal(tensor[::-1].T)
    assert tensor.tolist() == [[1, 0, 1], [0, 1, 1]]
