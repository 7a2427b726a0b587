"""Saving and loading through the page cache, beside NumPy and the safetensors package."""

from bench.case import Case, Spelling

INPUTS = {
    "100 MB": ("a = rand((5000, 5000))", "{'a': a}"),
    "4 MB": ("a = rand((1000, 1000))", "{'a': a}"),
    "200 x 64 KB": ("a = rand((200, 128, 128))", "{f'layer{k}': a[k] for k in range(200)}"),
}
# For each suffix: the peer's module, and how it saves and loads.
PEERS = {
    ".npy": ("numpy", "xp.save(path, x)", "xp.load(path)"),
    ".npz": ("numpy", "xp.savez(path, **x)", "dict(xp.load(path))"),
    ".safetensors": ("safetensors.numpy", "xp.save_file(x, path)", "xp.load_file(path)"),
}


def pair(suffix: str, size: str) -> list[Case]:
    (inputs, named), (library, save, load) = INPUTS[size], PEERS[suffix]
    setup = f"path = str(folder / 'file{suffix}'); x = {'a' if suffix == '.npy' else named}"
    label = library.partition(".")[0]
    return [
        Case(
            f"save {suffix}, {size}",
            inputs,
            "xp.save(path, x); 0",
            setup=setup,
            numpy=None,
            torch=None,
            peers={label: Spelling(library, f"{save}; 0", setup)},
            compare="__import__('tensorcore').load(path)",
        ),
        Case(
            f"load {suffix}, {size}",
            inputs,
            "xp.load(path)",
            setup=f"{setup}; xp.save(path, x)",
            numpy=None,
            torch=None,
            peers={label: Spelling(library, load, f"{setup}; {save}")},
        ),
    ]


CASES = [
    case
    for suffix in PEERS
    for size in INPUTS
    if suffix != ".npy" or " x " not in size
    for case in pair(suffix, size)
]
