// The thread module's access to OpenMP: none, the compiler's own, or our private libgomp.
#pragma once

#include <dlfcn.h>

#if defined(TC_PRIVATE_LIBGOMP)

// The compiler's calls land on these hidden definitions, which pass them on to the private copy.
// Ordinary linking would let a libgomp that another package loaded globally take them over.
namespace private_gomp {
static void (*parallel)(void (*)(void*), void*, unsigned, unsigned);
static int (*thread_num)(), (*num_threads)(), (*max_threads)();
}  // namespace private_gomp

#pragma GCC visibility push(hidden)
extern "C" {
void GOMP_parallel(void (*body)(void*), void* data, unsigned threads, unsigned flags) {
    private_gomp::parallel(body, data, threads, flags);
}
// Cython's barriers order its bookkeeping of loop variables, which we never read afterwards.
void GOMP_barrier() {}
int tc_omp_get_thread_num() noexcept __asm__("omp_get_thread_num");
int tc_omp_get_thread_num() noexcept { return private_gomp::thread_num(); }
int tc_omp_get_num_threads() noexcept __asm__("omp_get_num_threads");
int tc_omp_get_num_threads() noexcept { return private_gomp::num_threads(); }
int tc_omp_get_max_threads() noexcept __asm__("omp_get_max_threads");
int tc_omp_get_max_threads() noexcept { return private_gomp::max_threads(); }
}
#pragma GCC visibility pop

static const char* const tc_openmp_library = TC_PRIVATE_LIBGOMP;
static inline int tc_openmp_max_threads() { return private_gomp::max_threads(); }

// Returns NULL, or what went wrong.
static const char* tc_openmp_load(const char* path) {
    using namespace private_gomp;
    void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    if (!library) return dlerror();
    parallel = (decltype(parallel))dlsym(library, "GOMP_parallel");
    thread_num = (decltype(thread_num))dlsym(library, "omp_get_thread_num");
    num_threads = (decltype(num_threads))dlsym(library, "omp_get_num_threads");
    max_threads = (decltype(max_threads))dlsym(library, "omp_get_max_threads");
    return NULL;
}

#else

#ifdef _OPENMP
#include <omp.h>
static const char* const tc_openmp_library = "the compiler's";
static inline int tc_openmp_max_threads() { return omp_get_max_threads(); }
#else
static const char* const tc_openmp_library = "";
static inline int tc_openmp_max_threads() { return 1; }
#endif
static inline const char* tc_openmp_load(const char*) { return NULL; }

#endif
