// TensorView<T, N>: a pointer with a shape and strides, for host and device code.
//
// C++17, header-only, and independent of Python. A view owns nothing and is trivially copyable, so
// a kernel takes it by value. Construction and slicing are checked; element access is not.
#pragma once

#include "dtypes.hpp"

#ifndef __CUDACC_RTC__
#include <stdexcept>
#include <string>
#endif

#ifdef __CUDACC__
struct __half;
struct __nv_bfloat16;
#endif

namespace tensorcore {

enum class Order { C, F };

// Arguments of slice(): a whole axis, and its part [begin, end).
struct All {};
struct Range {
    i64 begin, end;
    template <class A, class B>
    TC_FN constexpr Range(A first, B past) : begin(i64(first)), end(i64(past)) {}
};

namespace detail {

template <bool> struct EnableIf {};
template <> struct EnableIf<true> { using type = int; };
template <bool Condition> using Require = typename EnableIf<Condition>::type;

template <class T> struct Mutable { using type = T; };
template <class T> struct Mutable<const T> { using type = T; };
template <class T> inline constexpr bool is_const = !is_same<T, typename Mutable<T>::type>;

template <class T> inline constexpr bool is_index = is_integer<T> || is_any<T, long, unsigned long>;

// std::complex and its CUDA relatives, recognised without their headers.
template <class T, class = int> inline constexpr bool has_parts = false;
template <class T>
inline constexpr bool has_parts<T, Require<sizeof(T().imag()) * 2 == sizeof(T)>> = true;

// NumPy's letter for the kind of T; 'E' for bfloat16, and '?' if no dtype matches.
template <class T>
TC_FN constexpr char kind_of() {
    using U = typename Mutable<T>::type;
    if (is_any<U, bool, b8>) return 'b';
    if (is_signed<U> || is_same<U, long>) return 'i';
    if (is_unsigned<U> || is_same<U, unsigned long>) return 'u';
    if (is_same<U, char>) return char(-1) < 0 ? 'i' : 'u';
    if (is_any<U, f16, f32, f64>) return 'f';
    if (is_same<U, bf16>) return 'E';
#ifdef __CUDACC__
    if (is_same<U, __half>) return 'f';
    if (is_same<U, __nv_bfloat16>) return 'E';
#endif
    return is_complex<U> || has_parts<U> ? 'c' : '?';
}

// Throws std::out_of_range on the host, and stops the kernel on a device.
TC_FN void check_range(bool holds, [[maybe_unused]] const char* message) {
    if (holds) return;
#if defined(__CUDA_ARCH__)
    __trap();
#elif defined(__cpp_exceptions)
    throw std::out_of_range(message);
#else
    __builtin_trap();
#endif
}

// total += count * step, for values that are not negative; false if that overflows.
TC_FN bool add_product(i64& total, i64 count, i64 step) {
    if (step < 0 || (step != 0 && count > (highest_integer<i64> - total) / step)) return false;
    total += count * step;
    return true;
}

}  // namespace detail

// A run of elements that somebody else owns.
template <class T>
class Span {
public:
    Span() = default;
    template <class Size>
    TC_FN constexpr Span(T* data, Size size) : data_(data), size_(i64(size)) {}
    template <class U, detail::Require<is_same<const U, T>> = 0>
    TC_FN constexpr Span(Span<U> other) : data_(other.data()), size_(other.size()) {}

    TC_FN constexpr T* data() const { return data_; }
    TC_FN constexpr i64 size() const { return size_; }
    TC_FN constexpr bool empty() const { return size_ == 0; }
    TC_FN constexpr T& operator[](i64 position) const { return data_[position]; }
    TC_FN constexpr T* begin() const { return data_; }
    TC_FN constexpr T* end() const { return data_ + size_; }

private:
    T* data_ = nullptr;
    i64 size_ = 0;
};

// One number per axis. Those left out at the end are 1.
template <int N>
class Extents {
public:
    template <class... I, detail::Require<sizeof...(I) <= N && (detail::is_index<I> && ...)> = 0>
    TC_FN constexpr Extents(I... given) : values_{i64(given)...} {
        for (int axis = sizeof...(I); axis < N; ++axis) values_[axis] = 1;
    }
    template <class I, int M, detail::Require<M <= N && detail::is_index<I>> = 0>
    TC_FN constexpr Extents(const I (&given)[M]) : values_{} {
        for (int axis = 0; axis < N; ++axis) values_[axis] = axis < M ? i64(given[axis]) : 1;
    }

    TC_FN constexpr int size() const { return N; }
    TC_FN constexpr i64& operator[](int axis) { return values_[axis]; }
    TC_FN constexpr i64 operator[](int axis) const { return values_[axis]; }
    TC_FN constexpr const i64* data() const { return values_; }
    TC_FN constexpr const i64* begin() const { return values_; }
    TC_FN constexpr const i64* end() const { return values_ + N; }
    TC_FN constexpr bool operator==(const Extents& other) const {
        for (int axis = 0; axis < N; ++axis)
            if (values_[axis] != other.values_[axis]) return false;
        return true;
    }
    TC_FN constexpr bool operator!=(const Extents& other) const { return !(*this == other); }

private:
    i64 values_[N > 0 ? N : 1];
};

template <class T, int N>
class TensorView {
public:
    using value_type = T;
    static constexpr int rank = N;
    static constexpr int value_size = sizeof(T);

    TC_FN constexpr TensorView() {
        for (int axis = 0; axis < N; ++axis) shape_[axis] = 0;
    }

    // `values` is all the memory that the view may reach. Where strides are negative, the first
    // element lies as far into it as they need.
    TC_FN TensorView(Span<T> values, Extents<N> shape, Extents<N> strides, int device = -1)
        : shape_(shape), strides_(strides), device_(device) {
        i64 before = 0, after = 0;
        detail::check_range(measure(before, after),
                            "TensorView: a length is negative or too large");
        detail::check_range(before + after <= values.size(),
                            "TensorView: the shape and strides reach outside the span");
        data_ = values.data() + before;
    }
    TC_FN TensorView(Span<T> values, Extents<N> shape, Order order = Order::C, int device = -1)
        : TensorView(values, shape, dense_strides(shape, order), device) {}
    // A template, so that a braced {stride} is never taken for a device.
    template <class I, detail::Require<detail::is_index<I>> = 0>
    TC_FN TensorView(Span<T> values, Extents<N> shape, I device)
        : TensorView(values, shape, Order::C, int(device)) {}

    template <class U, detail::Require<is_same<const U, T>> = 0>
    TC_FN constexpr TensorView(const TensorView<U, N>& other)
        : data_(other.data_), shape_(other.shape_), strides_(other.strides_),
          device_(other.device_) {}

    // For memory whose bounds are not known. `first` is the element at index (0, ..., 0).
    static TC_FN TensorView unchecked(T* first, Extents<N> shape, Extents<N> strides,
                                      int device = -1) {
        TensorView view;
        view.data_ = first;
        view.shape_ = shape;
        view.strides_ = strides;
        view.device_ = device;
        return view;
    }

    // Indices left out at the end are 0, to suit a shape that was padded with 1s.
    template <class... I>
    TC_FN T& operator()(I... index) const {
        static_assert(sizeof...(I) <= N, "more indices than axes");
        i64 offset = 0;
        [[maybe_unused]] int axis = 0;
        ((offset += i64(index) * strides_[axis++]), ...);
        return data_[offset];
    }

    // An integer drops its axis; All and Range keep theirs, as do the axes left out at the end.
    template <class... S>
    TC_FN auto slice(S... selectors) const {
        static_assert(sizeof...(S) <= N, "more selectors than axes");
        TensorView<T, N - (0 + ... + int(!is_any<S, All, Range>))> part;
        i64 offset = 0;
        int axis = 0, kept = 0;
        (select(part, offset, axis++, kept, selectors), ...);
        while (axis < N) select(part, offset, axis++, kept, All{});
        part.data_ = part.empty() ? data_ : data_ + offset;
        part.device_ = device_;
        return part;
    }

    TC_FN constexpr const Extents<N>& shape() const { return shape_; }
    TC_FN constexpr const Extents<N>& strides() const { return strides_; }  // in elements
    TC_FN constexpr i64 shape(int axis) const { return shape_[axis]; }
    TC_FN constexpr i64 stride(int axis) const { return strides_[axis]; }
    TC_FN constexpr int device() const { return device_; }  // a CUDA ordinal, or -1 for the host
    TC_FN constexpr T* data() const { return data_; }  // the element at index (0, ..., 0)
    TC_FN constexpr bool empty() const { return size() == 0; }
    TC_FN constexpr i64 size() const {
        i64 count = 1;
        for (int axis = 0; axis < N; ++axis) count *= shape_[axis];
        return count;
    }

    // The memory from the lowest element to the highest, with any gaps between them.
    TC_FN Span<T> values() const {
        i64 before = 0, after = 0;
        if (!empty()) measure(before, after);
        return {data_ - before, before + after};
    }

    TC_FN constexpr bool is_c_contiguous() const { return is_dense(Order::C); }
    TC_FN constexpr bool is_f_contiguous() const { return is_dense(Order::F); }
    TC_FN constexpr bool is_contiguous() const { return is_c_contiguous() || is_f_contiguous(); }

    static TC_FN constexpr Extents<N> dense_strides(Extents<N> shape, Order order = Order::C) {
        Extents<N> strides;
        u64 step = 1;  // unsigned, since the shape has not been checked yet
        for (int k = 0; k < N; ++k) {
            int axis = order == Order::C ? N - 1 - k : k;
            strides[axis] = i64(step);
            step *= shape[axis] > 0 ? u64(shape[axis]) : 1;
        }
        return strides;
    }

private:
    template <class, int> friend class TensorView;

    TC_FN constexpr bool is_dense(Order order) const {
        Extents<N> dense = dense_strides(shape_, order);
        for (int axis = 0; axis < N; ++axis)
            if (shape_[axis] != 1 && strides_[axis] != dense[axis]) return empty();
        return true;
    }

    // Counts the memory before the first element, and from it on; false if the shape is invalid.
    TC_FN bool measure(i64& before, i64& after) const {
        i64 count = 1, total = 1;
        bool is_empty = false;
        for (int axis = 0; axis < N; ++axis) {
            i64 product = 0;
            if (shape_[axis] == 0) is_empty = true;
            else if (detail::add_product(product, count, shape_[axis])) count = product;
            else return false;
        }
        if (is_empty) return true;
        for (int axis = 0; axis < N; ++axis) {
            if (shape_[axis] == 1) continue;
            i64 step = strides_[axis] < 0 ? i64(0 - u64(strides_[axis])) : strides_[axis];
            if (!detail::add_product(total, shape_[axis] - 1, step)) return false;
            if (strides_[axis] < 0) before += (shape_[axis] - 1) * step;
        }
        after = total - before;
        return true;
    }

    template <class Part, class S>
    TC_FN void select(Part& part, i64& offset, int axis, int& kept, S selector) const {
        if constexpr (is_same<S, All>) {
            select(part, offset, axis, kept, Range{0, shape_[axis]});
        } else if constexpr (is_same<S, Range>) {
            detail::check_range(0 <= selector.begin && selector.begin <= selector.end &&
                                    selector.end <= shape_[axis],
                                "TensorView::slice: a range is outside its axis");
            offset += selector.begin * strides_[axis];
            part.shape_[kept] = selector.end - selector.begin;
            part.strides_[kept++] = strides_[axis];
        } else {
            static_assert(detail::is_index<S>, "a selector is an integer, All or Range");
            detail::check_range(0 <= i64(selector) && i64(selector) < shape_[axis],
                                "TensorView::slice: an index is outside its axis");
            offset += i64(selector) * strides_[axis];
        }
    }

    // tensorcore.cuda.Kernel writes these members, in this order.
    T* data_ = nullptr;
    Extents<N> shape_, strides_;
    int device_ = -1;
};

#ifndef __CUDACC_RTC__

namespace detail {

inline void check_argument(bool holds, const char* function, const std::string& problem) {
    if (holds) return;
#ifdef __cpp_exceptions
    throw std::invalid_argument(function + (": " + problem));
#else
    (void)function, (void)problem;
    __builtin_trap();
#endif
}

// The kind of a struct-module format in native byte order, or '?'.
inline char kind_of_format(const char* format) {
    if (format == nullptr) return 'u';
    if (*format && strchr(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? "@=<" : "@=>!", *format))
        ++format;
    if (!strcmp(format, "Zf") || !strcmp(format, "Zd")) return 'c';
    if (strlen(format) != 1) return '?';
    if (strchr("bhilqn", *format)) return 'i';
    if (strchr("BHILQN", *format)) return 'u';
    if (strchr("efd", *format)) return 'f';
    return strchr("FD", *format) ? 'c' : *format == '?' ? 'b' : '?';
}

// `strides` may be null, for C order; `unit` of them make one element.
template <class T, int N, class Length>
TensorView<T, N> checked_view(const char* function, void* first, int ndim, const Length* lengths,
                              const Length* strides, i64 unit, int device) {
    check_argument(ndim == N, function,
                   "expected " + std::to_string(N) + " axes, got " + std::to_string(ndim));
    Extents<N> shape;
    for (int axis = 0; axis < N; ++axis) {
        shape[axis] = lengths[axis];
        check_argument(shape[axis] >= 0, function, "a length is negative");
    }
    Extents<N> steps = TensorView<T, N>::dense_strides(shape);
    for (int axis = 0; strides && axis < N; ++axis) {
        check_argument(shape[axis] <= 1 || strides[axis] % unit == 0, function,
                       "a stride of " + std::to_string(strides[axis]) +
                           " bytes is no multiple of the item size");
        steps[axis] = strides[axis] / unit;
    }
    auto view = TensorView<T, N>::unchecked(static_cast<T*>(first), shape, steps, device);
    check_argument(view.empty() || reinterpret_cast<size_t>(first) % alignof(T) == 0, function,
                   "the data are not aligned for the element type");
    return view;
}

}  // namespace detail

// Views a Py_buffer, which must outlive the view. Throws std::invalid_argument if the element
// type, byte order, rank, alignment or strides do not fit, or if T is mutable and the buffer is
// not. The struct's type is a template parameter so that this header needs no Python.h.
template <class T, int N, class PyBuffer>
TensorView<T, N> from_buffer(const PyBuffer& buffer) {
    constexpr const char* name = "from_buffer";
    static_assert(detail::kind_of<T>() != '?', "no dtype matches this element type");
    detail::check_argument(
        detail::kind_of_format(buffer.format) == detail::kind_of<T>() &&
            buffer.itemsize == i64(sizeof(T)),
        name, std::string("the format '") + (buffer.format ? buffer.format : "B") +
                  "' does not match the element type");
    detail::check_argument(detail::is_const<T> || !buffer.readonly, name,
                           "the buffer is read-only; ask for a view of const elements");
    for (int axis = 0; buffer.suboffsets && axis < buffer.ndim; ++axis)
        detail::check_argument(buffer.suboffsets[axis] < 0, name, "the buffer is indirect");
    // A buffer that was requested without a shape is one run of items.
    auto count = buffer.len / decltype(buffer.len)(sizeof(T));
    bool is_flat = buffer.shape == nullptr && buffer.ndim != 0;
    return detail::checked_view<T, N>(name, buffer.buf, is_flat ? 1 : buffer.ndim,
                                      is_flat ? &count : buffer.shape, buffer.strides, sizeof(T),
                                      -1);
}

// The same for a DLTensor on the host or a CUDA device. DLPack keeps its read-only flag outside
// that struct, in DLManagedTensorVersioned, so the caller has to honour it.
template <class T, int N, class DlTensor>
TensorView<T, N> from_dlpack(const DlTensor& tensor) {
    constexpr const char* name = "from_dlpack";
    static_assert(detail::kind_of<T>() != '?', "no dtype matches this element type");
    constexpr int cpu = 1, cuda = 2, cuda_host = 3, cuda_managed = 13;  // DLDeviceType
    constexpr char kinds[] = "iuf?Ecb";  // by DLDataTypeCode
    int code = tensor.dtype.code, place = tensor.device.device_type;
    detail::check_argument(
        code < 7 && kinds[code] == detail::kind_of<T>() && tensor.dtype.bits == 8 * sizeof(T) &&
            tensor.dtype.lanes == 1,
        name, "the dtype (code " + std::to_string(code) + ", " + std::to_string(tensor.dtype.bits) +
                  " bits) does not match the element type");
    bool on_gpu = place == cuda || place == cuda_managed;
    detail::check_argument(on_gpu || place == cpu || place == cuda_host, name,
                           "device type " + std::to_string(place) + " is neither host nor CUDA");
    return detail::checked_view<T, N>(name, static_cast<char*>(tensor.data) + tensor.byte_offset,
                                      tensor.ndim, tensor.shape, tensor.strides, 1,
                                      on_gpu ? tensor.device.device_id : -1);
}

#endif

}  // namespace tensorcore
