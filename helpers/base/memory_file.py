"""A file in memory, with no name. conda's Python is built without os.memfd_create."""

import ctypes
import os

_CLOSE_ON_EXEC = 1
_libc = ctypes.CDLL(None, use_errno=True)


def memory_file(size: int = 0) -> int:
    """Its descriptor, which the caller must close."""
    if (descriptor := int(_libc.memfd_create(b"cuda-course", _CLOSE_ON_EXEC))) < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    try:
        os.ftruncate(descriptor, size)
    except OSError:
        os.close(descriptor)
        raise
    return descriptor
