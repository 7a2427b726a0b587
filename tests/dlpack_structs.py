"""DLPack's structs in ctypes, and a producer that offers any values in them."""

import ctypes

import numpy as np

Deleter = ctypes.CFUNCTYPE(None, ctypes.c_void_p)  # ctypes calls it without the GIL
new_capsule = ctypes.PYFUNCTYPE(
    ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p
)(("PyCapsule_New", ctypes.pythonapi))
get_pointer = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
set_name = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_SetName", ctypes.pythonapi)
)
NAME, USED_NAME = b"dltensor_versioned", b"used_dltensor_versioned"


class Managed(ctypes.Structure):
    """DLManagedTensorVersioned, with its nested structs written out."""

    _fields_ = (
        ("major", ctypes.c_uint32),
        ("minor", ctypes.c_uint32),
        ("context", ctypes.c_void_p),
        ("deleter", Deleter),
        ("flags", ctypes.c_uint64),
        ("data", ctypes.c_void_p),
        ("device_type", ctypes.c_int32),
        ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32),
        ("code", ctypes.c_uint8),
        ("bits", ctypes.c_uint8),
        ("lanes", ctypes.c_uint16),
        ("shape", ctypes.POINTER(ctypes.c_int64)),
        ("strides", ctypes.POINTER(ctypes.c_int64)),
        ("byte_offset", ctypes.c_uint64),
    )


def int64s(*values):
    return (ctypes.c_int64 * len(values))(*values)


class Producer:
    """Offers int32 [[0, 1, 2], [3, 4, 5]] with NULL strides, unless `fields` say otherwise."""

    def __init__(self, **fields):
        self.memory, self.deletions = np.arange(12, dtype=np.int32), []
        usual = {"major": 1, "device_type": 1, "ndim": 2, "bits": 32, "lanes": 1}
        usual |= {"data": self.memory.ctypes.data, "shape": int64s(2, 3)}
        self.managed = Managed(**usual | {"deleter": Deleter(self.deletions.append)} | fields)

    def __dlpack__(self, **options):
        return new_capsule(ctypes.addressof(self.managed), NAME, None)

    def __dlpack_device__(self):
        return 1, 0
