"""Replaces a file all at once, through any symbolic link and with the same permissions."""

import errno
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import BinaryIO


def _destination(path: str) -> tuple[str, int | None]:
    """The file to replace, and its permissions if it exists."""
    if os.path.islink(path):
        path = os.path.realpath(path)
    try:
        mode = os.stat(path).st_mode
    except FileNotFoundError:
        return path, None
    if not stat.S_ISREG(mode):
        raise OSError(errno.EISDIR if stat.S_ISDIR(mode) else errno.EINVAL, "Not a plain file")
    if not os.access(path, os.W_OK):
        raise OSError(errno.EACCES, os.strerror(errno.EACCES))
    return path, stat.S_IMODE(mode)


def _name_beside(path: str) -> str:
    return os.path.join(os.path.dirname(path), f".tensorcore-{os.urandom(8).hex()}.tmp")


@contextmanager
def new_file_for(path: str) -> Iterator[BinaryIO]:
    """An open file that takes the place of `path` if the block raises nothing."""
    path, mode = _destination(path)
    temporary = _name_beside(path)
    flags = os.O_WRONLY | os.O_CREAT | os.O_EXCL
    descriptor = os.open(temporary, flags, 0o666 if mode is None else 0o600)
    try:
        with open(descriptor, "wb") as file:
            yield file
            if mode is not None:
                os.fchmod(descriptor, mode)
        os.replace(temporary, path)
    except BaseException:
        with suppress(OSError):
            os.unlink(temporary)
        raise


@contextmanager
def name_to_replace(path: str) -> Iterator[str]:
    """For a writer that renames a file of its own onto the name, with permissions of its own."""
    path, mode = _destination(path)
    if mode is None:  # the umask cannot be read without changing it, so see what a new file gets
        probe = _name_beside(path)
        with open(probe, "xb") as file:
            os.unlink(probe)
            mode = stat.S_IMODE(os.fstat(file.fileno()).st_mode)
    yield path
    os.chmod(path, mode)
