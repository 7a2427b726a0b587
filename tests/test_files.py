import io
import json
import os
import stat
import zipfile

import numpy as np
import pytest
import safetensors.numpy

import tensorcore as tc
from support import (
    BFLOAT16,
    DTYPES,
    LAYOUTS,
    NUMPY_DTYPES,
    assert_equal,
    random_array,
    run_python,
    to_tensor,
)

SUFFIXES = [".npy", ".npz", ".safetensors"]
MAPPED = [".npy", ".safetensors"]
SHAPES = [(), (0,), (2, 0, 3), (1,), (3, 4, 2)]
SAFE_DTYPES = [dtype for dtype in DTYPES if dtype != "complex128"]


def save_one(path, x):
    tc.save(path, x if str(path).lower().endswith(".npy") else {"x": x})
    return path


def load_one(path, **options):
    loaded = tc.load(path, **options)
    return loaded["x"] if isinstance(loaded, dict) else loaded


def samples(rng, dtypes):
    return {f"{d} {shape}": random_array(rng, shape, d) for d in dtypes for shape in SHAPES}


@pytest.mark.parametrize("suffix", [*SUFFIXES, ".NPY", ".Npz", ".SAFETENSORS"])
def test_views_come_back_with_the_same_values(rng, tmp_path, suffix, device):
    values, path = random_array(rng, (2, 3, 4), "float32"), tmp_path / f"a.b{suffix}"
    for layout in LAYOUTS:
        back = load_one(save_one(path, to_tensor(values, layout, device)), device=device)
        assert_equal(back, values)
        assert (type(back), back.device) == (tc.Tensor, tc.Device(device))
    repeated = tc.broadcast_to(tc.arange(2, device=device), (2, 2))
    assert_equal(load_one(save_one(path, repeated)), [[0, 1], [0, 1]])
    assert_equal(load_one(save_one(path, repeated.sum())), 2)
    assert os.listdir(tmp_path) == [path.name]


def test_numpy_reads_our_files(rng, tmp_path):
    arrays = samples(rng, NUMPY_DTYPES) | {"file": np.arange(6).reshape(2, 3).T, "ä/b": np.ones(1)}
    tc.save(tmp_path / "all.npz", arrays)
    with np.load(tmp_path / "all.npz") as archive:
        assert list(archive) == list(arrays)
        for name, array in arrays.items():
            np.testing.assert_array_equal(archive[name], array, strict=True)
            written = io.BytesIO()
            np.save(written, array)
            assert save_one(tmp_path / "one.npy", array).read_bytes() == written.getvalue()


@pytest.mark.parametrize("byte_order", "<>")
@pytest.mark.parametrize("order", "CF")
def test_we_read_numpys_files(rng, tmp_path, order, byte_order):
    expected = samples(rng, NUMPY_DTYPES)
    arrays = {k: x.astype(x.dtype.newbyteorder(byte_order), order) for k, x in expected.items()}
    for save in (np.savez, np.savez_compressed):
        save(tmp_path / "all.npz", **arrays)
        loaded = tc.load(tmp_path / "all.npz")
        assert list(loaded) == list(arrays)
        for name, values in expected.items():
            assert_equal(loaded[name], values)
    for name, values in expected.items():
        np.save(tmp_path / "one.npy", arrays[name])
        assert_equal(tc.load(tmp_path / "one.npy"), values)
        assert_equal(tc.load(tmp_path / "one.npy", mmap=True), values)


@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_every_version_of_npy(tmp_path, version):
    with open(tmp_path / "a.npy", "wb") as file:
        np.lib.format.write_array(file, np.arange(3), version)
    assert_equal(tc.load(tmp_path / "a.npy"), np.arange(3))


def test_a_large_compressed_member(tmp_path):
    np.savez_compressed(tmp_path / "a.npz", x=np.arange(200_001))
    assert_equal(load_one(tmp_path / "a.npz"), np.arange(200_001))


def test_safetensors_pass_both_ways_with_pytorch(rng, tmp_path):
    with_torch = pytest.importorskip("safetensors.torch")
    arrays = samples(rng, SAFE_DTYPES) | {"transposed": np.arange(6).reshape(2, 3).T}
    tc.save(tmp_path / "ours.safetensors", arrays | {"swapped": np.array([1, 256], ">i4")})
    arrays["swapped"] = np.array([1, 256], "i4")
    theirs = with_torch.load_file(tmp_path / "ours.safetensors")
    with_torch.save_file(theirs, tmp_path / "theirs.safetensors", {"format": "pt"})
    copied, mapped = [tc.load(tmp_path / "theirs.safetensors", mmap=m) for m in (False, True)]
    assert theirs.keys() == copied.keys() == mapped.keys() == arrays.keys()
    for name, array in arrays.items():
        for tensor in (tc.from_dlpack(theirs[name]), copied[name], mapped[name]):
            assert_equal(tensor, array)


@pytest.mark.parametrize("suffix", SUFFIXES[1:])
def test_names_stay_text(tmp_path, suffix):
    names = ["", "a.npy", 'q"uo\\te', "line\nbreak", "../up", "/root", "dir/", "日本", "a.scale"]
    tc.save(tmp_path / f"a{suffix}", {name: [place] for place, name in enumerate(names)})
    loaded = tc.load(tmp_path / f"a{suffix}")
    assert [loaded[name].item() for name in names] == list(range(len(names)))
    tc.save(tmp_path / f"a{suffix}", {})
    assert tc.load(tmp_path / f"a{suffix}") == {}


@pytest.mark.parametrize("suffix", MAPPED)
def test_mapped_tensors_are_read_only_and_outlive_the_file(tmp_path, suffix, device):
    path = save_one(tmp_path / f"a{suffix}", tc.arange(5000))
    mapped = load_one(path, mmap=True, device=device)
    assert (type(mapped), mapped.device) == (tc.ReadOnlyTensor, tc.Device(device))
    save_one(path, mapped[:1])
    path.unlink()
    assert_equal(mapped, np.arange(5000))


@pytest.mark.parametrize("suffix", MAPPED)
def test_mapping_a_gigabyte_reads_none_of_it(tmp_path, suffix):
    def bytes_read_and_resident():
        with open("/proc/self/io") as traffic, open("/proc/self/statm") as memory:
            pages = int(memory.read().split()[1])
            return int(traffic.readline().split()[1]) + pages * os.sysconf("SC_PAGE_SIZE")

    load_one(save_one(tmp_path / f"warm{suffix}", [1]), mmap=True)
    with open(tmp_path / f"a{suffix}", "wb") as file:
        if suffix == ".npy":
            fields = {"descr": "<f4", "fortran_order": False, "shape": (2**28,)}
            np.lib.format.write_array_header_1_0(file, fields)
        else:
            fields = {"dtype": "F32", "shape": [2**28], "data_offsets": [0, 2**30]}
            file.write((128).to_bytes(8, "little") + json.dumps({"x": fields}).encode().ljust(128))
        file.truncate(file.tell() + 2**30)
    before = bytes_read_and_resident()
    mapped = load_one(tmp_path / f"a{suffix}", mmap=True)
    assert bytes_read_and_resident() - before < 2**22
    assert (mapped.nbytes, mapped[-1]) == (2**30, 0)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_loading_uses_the_allocator_and_saving_does_not(tmp_path, suffix):
    view = tc.arange(16)[::2]
    with tc.use_allocator(tc.Arena(0)):
        path = save_one(tmp_path / f"a{suffix}", view)
    with tc.use_allocator(tc.Arena(64)) as arena:
        assert load_one(path).storage.allocator is arena


@pytest.mark.parametrize("axis", [None, 0, 1])
@pytest.mark.parametrize("mmap", [False, True])
def test_quantized_tensors(rng, tmp_path, axis, mmap, device):
    weights = tc.quantize(tc.asarray(rng.normal(size=(3, 4)), device=device), axis=axis).T
    path = tmp_path / "a.safetensors"
    tc.save(path, {"w": weights, "bias": [1.0]})
    loaded = tc.load(path, mmap=mmap, device=device)
    assert loaded.keys() == {"w", "bias"}
    assert (loaded["w"].axis, loaded["w"].device) == (weights.axis, weights.device)
    assert_equal(loaded["w"].dequantize(), weights.dequantize().to_device("cpu"))
    assert not mmap or type(loaded["w"].values) is tc.ReadOnlyTensor
    with safetensors.safe_open(path, "numpy") as file:
        assert sorted(file.keys()) == ["bias", "w", "w.scale", "w.zero_point"]
        assert_equal(weights.scale, file.get_tensor("w.scale"))
        assert json.loads(file.metadata()["tensorcore.quantization"]) == {
            "version": 1,
            "tensors": {
                "w": {"scale": "w.scale", "zero_point": "w.zero_point", "axis": weights.axis}
            },
        }


@pytest.mark.parametrize(
    ("metadata", "message"),
    [
        ('{"version": 2}', "version 2"),
        ("{", "Expecting"),
        ("[]", "do not fit"),
        ('{"version": 1, "tensors": {"w": {"scale": "missing"}}}', "do not fit"),
        ('{"version": 1, "tensors": {"w": {"scale": "s", "zero_point": "w", "axis": 0}}}', "scale"),
    ],
)
def test_damaged_quantization_metadata(tmp_path, metadata, message):
    arrays = {"w": np.zeros(2, "int8"), "s": np.zeros(2, "float32")}
    path = tmp_path / "a.safetensors"
    safetensors.numpy.save_file(arrays, path, {"tensorcore.quantization": metadata})
    with pytest.raises(ValueError, match=f"a.safetensors.*{message}"):
        tc.load(path)


def test_what_a_format_cannot_hold(tmp_path):
    half, quantized = np.ones(2, BFLOAT16), tc.quantize([1.0, 2.0])
    for name, value, error, message in [
        ("a.npy", half, ValueError, r"bfloat16.*\.safetensors"),
        ("a.npz", {"x": half}, ValueError, r"bfloat16.*\.safetensors"),
        ("a.npy", quantized, ValueError, r"quantized.*\.safetensors"),
        ("a.npz", {"x": quantized}, ValueError, r"quantized.*\.safetensors"),
        ("a.safetensors", {"x": [1j]}, ValueError, r"complex128.*\.npz"),
        ("a.npy", {"x": [1]}, ValueError, r"\.npz or \.safetensors"),
        ("a.npz", [1], ValueError, r"\.npy"),
        ("a.safetensors", [1], ValueError, r"\.npy"),
        ("a.safetensors", {"__metadata__": [1]}, ValueError, "reserves"),
        ("a.safetensors", {"x": quantized, "x.scale": [1]}, ValueError, "'x.scale' is needed"),
        ("a.npz", {"a\0b": [1]}, ValueError, "cannot hold the name"),
        ("a.npz", {1: [1]}, TypeError, "must be strings"),
        ("a.npz", {"x": "text"}, TypeError, "'x' is not a tensor"),
        ("a.pt", [1], ValueError, r"\.npy, \.npz or \.safetensors"),
    ]:
        with pytest.raises(error, match=f"save: .*{message}"):
            tc.save(tmp_path / name, value)
    assert os.listdir(tmp_path) == []
    with pytest.raises(ValueError, match="cannot be mapped"):
        tc.load(save_one(tmp_path / "a.npz", [1]), mmap=True)


def test_the_path_comes_first():
    with pytest.raises(TypeError, match="save: the first argument must be a path, not Tensor"):
        tc.save(tc.ones(2), "a.npy")
    with pytest.raises(TypeError, match="load: the first argument must be a path, not BytesIO"):
        tc.load(io.BytesIO())


class Trap:
    def __reduce__(self):
        return pytest.fail, ("the file was unpickled",)


def test_loading_never_unpickles(tmp_path):
    np.save(tmp_path / "a.npy", np.array([Trap()]))
    np.savez(tmp_path / "a.npz", x=np.array([Trap()]))
    for name in ("a.npy", "a.npz"):
        with pytest.raises(ValueError, match=f"{name}.*dtype object"):
            tc.load(tmp_path / name)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_every_truncation_is_reported(tmp_path, suffix):
    path = save_one(tmp_path / f"a{suffix}", tc.arange(3))
    for size in reversed(range(path.stat().st_size)):
        os.truncate(path, size)
        for mmap in {False, suffix in MAPPED}:
            with pytest.raises(ValueError, match=f"load: cannot read '.*a{suffix}'"):
                tc.load(path, mmap=mmap)


@pytest.mark.filterwarnings("ignore")  # NumPy remarks on some odd headers
@pytest.mark.parametrize("suffix", [*SUFFIXES, "deflated.npz"])
def test_a_damaged_byte_raises_nothing_but_value_error(rng, tmp_path, suffix):
    path, refused = save_one(tmp_path / f"a{suffix}", tc.arange(3)), 0
    if suffix == "deflated.npz":
        np.savez_compressed(path, x=np.arange(3))
    whole = path.read_bytes()
    with open(path, "r+b", buffering=0) as file:
        for place, byte in enumerate(whole):
            for damaged in (byte ^ 1, 14, 255, int(rng.integers(256))):
                os.pwrite(file.fileno(), bytes([damaged]), place)
                try:
                    loaded = tc.load(path)
                except ValueError as error:
                    refused += path.name in str(error)
                else:  # only an archive has checksums
                    assert suffix in MAPPED or [x.tolist() for x in loaded.values()] == [[0, 1, 2]]
            os.pwrite(file.fileno(), bytes([byte]), place)
    assert refused > len(whole)


@pytest.mark.parametrize("shape", [(2**50,), (2**62, 2**62), (-1,), (1,) * 33, (10**30, 0)])
def test_a_header_cannot_ask_for_more_than_the_file_has(tmp_path, shape):
    with open(tmp_path / "a.npy", "wb") as file:
        fields = {"descr": "<f8", "fortran_order": False, "shape": shape}
        np.lib.format.write_array_header_1_0(file, fields)
        file.write(bytes(8))
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive:
        archive.write(tmp_path / "a.npy", "x.npy")
    for name in ("a.npy", "a.npz"):
        with pytest.raises(ValueError, match=name):
            tc.load(tmp_path / name)


@pytest.mark.parametrize("method", [zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2])
@pytest.mark.parametrize("compress_size", [None, 2**44])
def test_a_zip_directory_cannot_ask_for_more_than_the_file_has(tmp_path, method, compress_size):
    with zipfile.ZipFile(tmp_path / "a.npz", "w", method) as archive:
        with archive.open("x.npy", "w") as member:
            fields = {"descr": "<f8", "fortran_order": False, "shape": (2**40,)}
            np.lib.format.write_array_header_1_0(member, fields)
        (info,) = archive.infolist()
        info.file_size, info.compress_size = 2**44, compress_size or info.compress_size
    with pytest.raises(ValueError, match=r"a\.npz"):
        tc.load(tmp_path / "a.npz")


def test_the_most_compressible_member_is_not_taken_for_a_lie(tmp_path):
    np.savez_compressed(tmp_path / "a.npz", x=np.zeros(10**7, np.int64))
    assert not load_one(tmp_path / "a.npz").any()


@pytest.mark.parametrize("end", [8, 2**43])
def test_a_safetensors_header_cannot_ask_for_more_than_the_file_has(tmp_path, end):
    header = json.dumps({"x": {"dtype": "F64", "shape": [2**40], "data_offsets": [0, end]}})
    path = tmp_path / "a.safetensors"
    for length in (len(header), 2**43):
        path.write_bytes(length.to_bytes(8, "little") + header.encode() + bytes(8))
        with pytest.raises(ValueError, match=path.name):
            tc.load(path)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_missing_files_and_folders(tmp_path, suffix):
    path = tmp_path / "missing" / f"a{suffix}"
    for call in (lambda: tc.load(path), lambda: save_one(path, [1])):
        with pytest.raises(FileNotFoundError) as caught:
            call()
        assert caught.value.filename == str(path)
    path.mkdir(parents=True)
    for call in (lambda: tc.load(path), lambda: save_one(path, [1])):
        with pytest.raises(IsADirectoryError):
            call()


def test_the_previous_file_survives_a_failed_write(tmp_path):
    """A limit on the size of files stands in for a full disk, since it needs no privileges."""
    paths = [str(save_one(tmp_path / f"a{suffix}", [1, 2])) for suffix in SUFFIXES]
    failures = run_python(f"""
        import errno, resource
        import tensorcore as tc

        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))
        for path in {paths}:
            for x in (tc.ones(200), tc.ones(10**6)):
                try:
                    tc.save(path, x if path.endswith(".npy") else dict(x=x))
                except OSError as error:
                    print((error.errno, error.filename) == (errno.EFBIG, path))
    """)
    assert failures.split() == ["True"] * 6
    assert [load_one(path).tolist() for path in paths] == [[1, 2]] * 3
    assert len(os.listdir(tmp_path)) == 3


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_saving_keeps_links_and_permissions(tmp_path, suffix):
    path, link = save_one(tmp_path / f"a{suffix}", [1]), tmp_path / f"link{suffix}"
    (tmp_path / "ordinary").touch()
    assert path.stat().st_mode == (tmp_path / "ordinary").stat().st_mode
    path.chmod(0o640)
    link.symlink_to(path.name)
    save_one(link, [2])
    assert link.is_symlink()
    assert (load_one(os.fsencode(path)).item(), stat.S_IMODE(path.stat().st_mode)) == (2, 0o640)
