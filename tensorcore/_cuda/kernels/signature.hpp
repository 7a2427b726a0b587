// Describes the parameters of a user's kernel, one number each, which signatures.py decodes.
//
// The numbers become the template arguments of an empty kernel, and are read from its linker name.
#pragma once

#include <tensorcore/tensor_view.hpp>

namespace tensorcore::gpu {

// `form` is 'n' for a value, 'p' for a pointer and 'v' for a view.
template <class T>
constexpr u64 describe(char form, u64 rank) {
    return u64(form) | u64(detail::kind_of<T>()) << 8 | u64(detail::is_const<T>) << 16 |
           rank << 24 | u64(sizeof(T)) << 32;
}

template <class T> struct Parameter {
    static constexpr u64 code = describe<T>('n', 0);
};
template <class T> struct Parameter<T*> {
    static constexpr u64 code = describe<T>('p', 0);
};
template <class T, int N>
struct Parameter<TensorView<T, N>> {
    static constexpr u64 code = describe<T>('v', N);
};

template <u64... Codes> struct Parameters {};
template <class... Ts> Parameters<Parameter<Ts>::code...> parameters_of(void (*)(Ts...));
template <class Described> __global__ void probe() {}

}  // namespace tensorcore::gpu
