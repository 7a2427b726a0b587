"""Finds everything that the package offers, so that new names are tested as they arrive."""

import inspect

import tensorcore as tc


def public_objects(owner=tc, prefix="tc"):
    """Pairs of a dotted name and its object, through the public modules and classes."""
    names = getattr(owner, "__all__", None) or dir(owner)
    for name in [*names, "fft"] if owner is tc else names:  # fft is imported on first use
        if name.startswith("_") or (inspect.isclass(owner) and name not in vars(owner)):
            continue
        value, path = getattr(owner, name), f"{prefix}.{name}"
        if inspect.ismodule(value):
            if value.__name__ == f"{getattr(owner, '__name__', '')}.{name}":
                yield from public_objects(value, path)
        elif inspect.isclass(value):
            if value.__module__.startswith("tensorcore"):
                yield path, value
                yield from public_objects(value, path)
        else:
            yield path, value
