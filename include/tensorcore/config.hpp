// What lets one header serve a host compiler, nvcc and NVRTC, which has no standard library.
#pragma once

#ifdef __CUDACC__
#define TC_FN __host__ __device__ __forceinline__
#else
#define TC_FN inline __attribute__((always_inline))
#endif

#ifndef __CUDACC_RTC__
#include <math.h>
#include <string.h>
#endif
