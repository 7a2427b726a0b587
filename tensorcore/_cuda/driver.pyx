"""Starts the CUDA driver, and turns its statuses into exceptions.

cuda-python finds the driver and its entry points. We then call them through plain function
pointers, since its Python layer would cost more than a small kernel's launch.
"""

import os

from tensorcore._core.errors import DeviceError

cdef enum:
    API_VERSION = 12000

cdef int n_devices = 0


cdef int bind(void* pointer, object driver, bytes name) except -1:
    status, address, _ = driver.cuGetProcAddress(name, API_VERSION, 0)
    if status or not address:
        raise DeviceError(f"cuda: the driver lacks {name.decode()}; update it")
    (<size_t*>pointer)[0] = int(address)
    return 0


cdef int bind_all(object driver) except -1:
    bind(&cu.GetErrorName, driver, b"cuGetErrorName")
    bind(&cu.GetErrorString, driver, b"cuGetErrorString")
    bind(&cu.DeviceGet, driver, b"cuDeviceGet")
    bind(&cu.DeviceGetCount, driver, b"cuDeviceGetCount")
    bind(&cu.DeviceGetName, driver, b"cuDeviceGetName")
    bind(&cu.DeviceGetAttribute, driver, b"cuDeviceGetAttribute")
    bind(&cu.DevicePrimaryCtxRetain, driver, b"cuDevicePrimaryCtxRetain")
    bind(&cu.CtxGetCurrent, driver, b"cuCtxGetCurrent")
    bind(&cu.CtxSetCurrent, driver, b"cuCtxSetCurrent")
    bind(&cu.CtxPushCurrent, driver, b"cuCtxPushCurrent")
    bind(&cu.CtxPopCurrent, driver, b"cuCtxPopCurrent")
    bind(&cu.CtxSynchronize, driver, b"cuCtxSynchronize")
    bind(&cu.ModuleLoadData, driver, b"cuModuleLoadData")
    bind(&cu.ModuleGetFunction, driver, b"cuModuleGetFunction")
    bind(&cu.FuncSetAttribute, driver, b"cuFuncSetAttribute")
    bind(&cu.LaunchKernel, driver, b"cuLaunchKernel")
    bind(&cu.StreamCreate, driver, b"cuStreamCreate")
    bind(&cu.StreamQuery, driver, b"cuStreamQuery")
    bind(&cu.StreamSynchronize, driver, b"cuStreamSynchronize")
    bind(&cu.StreamWaitEvent, driver, b"cuStreamWaitEvent")
    bind(&cu.EventCreate, driver, b"cuEventCreate")
    bind(&cu.EventDestroy, driver, b"cuEventDestroy")
    bind(&cu.EventRecord, driver, b"cuEventRecord")
    bind(&cu.EventQuery, driver, b"cuEventQuery")
    bind(&cu.EventSynchronize, driver, b"cuEventSynchronize")
    bind(&cu.EventElapsedTime, driver, b"cuEventElapsedTime")
    bind(&cu.MemGetInfo, driver, b"cuMemGetInfo")
    bind(&cu.MemPoolCreate, driver, b"cuMemPoolCreate")
    bind(&cu.MemPoolSetAttribute, driver, b"cuMemPoolSetAttribute")
    bind(&cu.MemPoolGetAttribute, driver, b"cuMemPoolGetAttribute")
    bind(&cu.MemPoolTrimTo, driver, b"cuMemPoolTrimTo")
    bind(&cu.MemAllocFromPoolAsync, driver, b"cuMemAllocFromPoolAsync")
    bind(&cu.MemFreeAsync, driver, b"cuMemFreeAsync")
    bind(&cu.MemHostAlloc, driver, b"cuMemHostAlloc")
    bind(&cu.MemFreeHost, driver, b"cuMemFreeHost")
    bind(&cu.MemsetD8Async, driver, b"cuMemsetD8Async")
    bind(&cu.MemcpyHtoDAsync, driver, b"cuMemcpyHtoDAsync")
    bind(&cu.MemcpyDtoHAsync, driver, b"cuMemcpyDtoHAsync")
    bind(&cu.MemcpyPeerAsync, driver, b"cuMemcpyPeerAsync")
    bind(&cu.PointerGetAttribute, driver, b"cuPointerGetAttribute")
    return 0


def note_fork():
    global forked
    forked = True


cpdef int count_devices() except -1:
    """The number of GPUs, at least 1. Raises DeviceError saying what is missing."""
    global n_devices
    if forked:
        refuse_after_fork()
    if n_devices:
        return n_devices
    try:
        from cuda.bindings import driver
    except ImportError as error:
        raise DeviceError(
            "cuda: the `cuda` extra is not installed; in tensorcore's source: pip install '.[cuda]'"
        ) from error
    try:
        status, = driver.cuInit(0)
    except (RuntimeError, OSError) as error:
        raise DeviceError(
            "cuda: no NVIDIA driver was found (libcuda.so.1); install one for CUDA 12 or later"
        ) from error
    if status == driver.CUresult.CUDA_ERROR_NO_DEVICE:
        raise DeviceError("cuda: no GPU was found; check nvidia-smi and CUDA_VISIBLE_DEVICES")
    if status == driver.CUresult.CUDA_ERROR_NOT_INITIALIZED:
        refuse_after_fork()  # another library started CUDA in the parent
    if status:
        raise DeviceError(f"cuda: the driver did not start ({status.name}); check nvidia-smi")
    if driver.cuDriverGetVersion()[1] < API_VERSION:
        raise DeviceError("cuda: the driver is older than CUDA 12; update it")
    bind_all(driver)
    check(cu.DeviceGetCount(&n_devices), "counting the GPUs")
    os.register_at_fork(after_in_child=note_fork)
    return n_devices


cdef int refuse_after_fork() except -1:
    raise DeviceError(
        "cuda: a forked process cannot use the GPU once its parent has; "
        "start workers with multiprocessing.get_context('spawn')"
    )


cdef int fail(int status, str action) except -1:
    cdef const char* name = NULL
    cdef const char* meaning = NULL
    if cu.GetErrorName(status, &name) or cu.GetErrorString(status, &meaning):
        raise DeviceError(f"cuda: {action} failed with status {status}")
    message = f"cuda: {action} failed: {meaning.decode()} ({name.decode()})"
    raise MemoryError(message) if status == OUT_OF_MEMORY else DeviceError(message)
