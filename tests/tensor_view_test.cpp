// TensorView on the host. Built and run by tests/test_tensor_view.py; a failed check aborts.
#include <tensorcore/tensor_view.hpp>

#include <cassert>
#include <cstdint>
#include <type_traits>

using namespace tensorcore;

template <class Error, class F>
bool throws(F f) {
    try {
        f();
    } catch (const Error&) {
        return true;
    }
    return false;
}

void shapes_and_slices() {
    float data[24] = {};
    TensorView<float, 3> t(Span<float>(data, 24), {2, 3, 4});
    static_assert(std::is_trivially_copyable_v<decltype(t)> && t.rank == 3 && t.value_size == 4);
    t(1, 2, 3) = 1;
    assert(data[23] == 1 && t.size() == 24 && t.device() == -1 && t.values().size() == 24);
    assert(t.strides() == Extents<3>(12, 4, 1) && t.is_c_contiguous() && !t.is_f_contiguous());

    TensorView<const float, 2> s = t.slice(1, All{}, Range{1, 3});
    assert(s.shape() == Extents<2>(3, 2) && &s(2, 1) == data + 22 && !s.is_contiguous());
    assert(t.slice(1, 2, 3)() == 1 && t.slice(Range{2, 2}).empty());
    static_assert(!std::is_convertible_v<decltype(s), TensorView<float, 2>>);

    TensorView<float, 3> f(Span<float>(data, 24), {4, 6}, Order::F, 1);
    assert(f.shape(2) == 1 && f.stride(1) == 4 && f.is_f_contiguous() && f.device() == 1);
    TensorView<float, 1> reversed(Span<float>(data, 24), {12}, {-2});
    assert(&reversed(0) == data + 22 && &reversed(11) == data && reversed.values().data() == data);
}

void bad_shapes_and_slices() {
    using View = TensorView<float, 2>;
    float data[6];
    Span<float> span(data, 6);
    assert(throws<std::out_of_range>([&] { View(span, {2, 4}); }));
    assert(throws<std::out_of_range>([&] { View(span, {2, -3}); }));
    assert(throws<std::out_of_range>([&] { View(span, {2, 3}, {4, 1}); }));
    assert(throws<std::out_of_range>([&] { View(span, {1ll << 62, 4}, {0, 0}); }));
    assert(throws<std::out_of_range>([&] { View(span, {2, 3}).slice(2); }));
    assert(throws<std::out_of_range>([&] { View(span, {2, 3}).slice(0, Range{1, 4}); }));
}

// The members that the header reads, under the names that Python.h and dlpack.h give them.
struct Buffer {
    void* buf;
    long len, itemsize;
    int readonly, ndim;
    const char* format;
    long *shape, *strides, *suboffsets;
};
struct DLTensor {
    void* data;
    struct { int device_type, device_id; } device;
    int ndim;
    struct { uint8_t code, bits; uint16_t lanes; } dtype;
    int64_t *shape, *strides;
    uint64_t byte_offset;
};

void imports() {
    float data[7];
    long shape[] = {2, 3}, strides[] = {4, 8};
    Buffer buffer{data, 24, 4, true, 2, "<f", shape, strides, nullptr};
    assert((&from_buffer<const float, 2>(buffer)(1, 2) == data + 5));
    assert(throws<std::invalid_argument>([&] { from_buffer<float, 2>(buffer); }));
    assert(throws<std::invalid_argument>([&] { from_buffer<const int, 2>(buffer); }));
    assert(throws<std::invalid_argument>([&] { from_buffer<const float, 1>(buffer); }));
    strides[1] = 6;
    assert(throws<std::invalid_argument>([&] { from_buffer<const float, 2>(buffer); }));

    DLTensor tensor{data, {2, 3}, 2, {2, 32, 1}, shape, nullptr, 4};
    auto view = from_dlpack<float, 2>(tensor);
    assert(&view(1, 2) == data + 6 && view.device() == 3);
    assert(throws<std::invalid_argument>([&] { from_dlpack<double, 2>(tensor); }));
    tensor.byte_offset = 2;
    assert(throws<std::invalid_argument>([&] { from_dlpack<float, 2>(tensor); }));
}

int main() {
    shapes_and_slices();
    bad_shapes_and_slices();
    imports();
}
