// Run by test_tensor_view.py. The header comes first, to show that it needs no other.
#include <tensorcore/tensor_view.hpp>

#include <cassert>
#include <complex>
#include <cstdint>
#include <cstdio>
#include <numeric>
#include <type_traits>

using namespace tensorcore;

static_assert(std::is_trivially_copyable_v<TensorView<float, 3>>);
static_assert(TensorView<double, 3>::rank == 3 && TensorView<double, 3>::value_size == 8);

float data[24];
const Span<float> all(data, 24);

template <class Error, class Call>
bool throws(Call call) {
    try {
        call();
    } catch (const Error&) {
        return true;
    }
    return false;
}
#define OUT_OF_RANGE(...) assert(throws<std::out_of_range>([&] { __VA_ARGS__; }))
#define INVALID(...) assert(throws<std::invalid_argument>([&] { __VA_ARGS__; }))

void construction() {
    TensorView<float, 3> c(all, {2, 3, 4});
    assert(c(1, 2, 3) == 23 && c.size() == 24 && c.device() == -1);
    assert(c.shape() == Extents<3>(2, 3, 4) && c.strides() == Extents<3>(12, 4, 1));
    assert(c.is_c_contiguous() && !c.is_f_contiguous() && c.is_contiguous());

    TensorView<float, 3> fortran(all, {2, 3, 4}, Order::F, 1);
    assert(fortran(1, 1, 1) == 9 && fortran.stride(2) == 6 && fortran.device() == 1);
    assert(fortran.is_f_contiguous() && !fortran.is_c_contiguous());

    TensorView<float, 2> padded(all, {3, 2}, {8, 1});
    assert(padded(2, 1) == 17 && !padded.is_contiguous() && padded.values().size() == 18);

    TensorView<float, 2> reversed(all, {2, 3}, {-3, -1});
    assert(reversed(0, 0) == 5 && reversed(1, 2) == 0 && reversed.values().data() == data);

    TensorView<float, 4> short_shape(all, {2, 3});
    assert(short_shape.shape() == Extents<4>(2, 3, 1, 1) && short_shape(1, 2) == 5);

    assert((TensorView<float, 1>(all, {12}, {2})(3) == 6));
    assert((TensorView<float, 1>(all, {12}, 2).device() == 2));
    assert((TensorView<float, 2>(all, {1, 4}, {999, 1}).is_c_contiguous()));

    TensorView<float, 2> none(Span<float>(), {0, 5});
    assert(none.empty() && none.values().empty() && none.is_contiguous());
    assert((TensorView<float, 2>().empty()));

    OUT_OF_RANGE(TensorView<float, 2>(all, {5, 5}));
    OUT_OF_RANGE(TensorView<float, 2>(all, {-1, 5}));
    OUT_OF_RANGE(TensorView<float, 2>(all, {2, 2}, {23, 1}));
    OUT_OF_RANGE(TensorView<float, 2>(all, {1LL << 62, 4}));
    OUT_OF_RANGE(TensorView<float, 1>(all, {2}, {INT64_MIN}));
}

void slicing() {
    TensorView<float, 3> t(all, {2, 3, 4}, Order::C, 3);
    TensorView<const float, 2> part = t.slice(1, All{}, Range{1, 3});
    assert(part.shape() == Extents<2>(3, 2) && part(2, 1) == 22 && part.device() == 3);
    assert(!part.is_contiguous() && part.values().size() == 10);
    assert(part.slice(All{}, 0)(1) == 17 && t.slice(1).is_c_contiguous());

    auto element = t.slice(1, 2, 3);
    static_assert(decltype(element)::rank == 0);
    element() = -1;
    assert(data[23] == -1 && element.size() == 1);
    element() = 23;

    assert(t.slice(Range{2, 2}).empty());
    OUT_OF_RANGE(t.slice(2));
    OUT_OF_RANGE(t.slice(-1));
    OUT_OF_RANGE(t.slice(0, Range{2, 1}));
    OUT_OF_RANGE(t.slice(0, Range{0, 4}));
}

// The members of Py_buffer that from_buffer reads.
struct Buffer {
    void* buf;
    long len, itemsize;
    int readonly, ndim;
    const char* format;
    long *shape, *strides, *suboffsets;
};

void buffers() {
    long shape[] = {2, 3}, strides[] = {4, 8}, odd_strides[] = {4, 6};
    const Buffer good{data, 24, 4, 0, 2, "f", shape, strides, nullptr};
    auto changed = [&](auto member, auto value) {
        Buffer buffer = good;
        buffer.*member = value;
        return buffer;
    };
    assert((from_buffer<float, 2>(good)(1, 1) == 3));
    assert((from_buffer<float, 2>(changed(&Buffer::strides, nullptr))(1, 1) == 4));
    assert((from_buffer<const float, 2>(changed(&Buffer::readonly, 1)).size() == 6));
    INVALID(from_buffer<float, 2>(changed(&Buffer::readonly, 1)));
    INVALID(from_buffer<float, 3>(good));
    INVALID(from_buffer<int, 2>(good));
    INVALID(from_buffer<double, 2>(good));
    INVALID(from_buffer<float, 2>(changed(&Buffer::format, ">f")));
    INVALID(from_buffer<float, 2>(changed(&Buffer::strides, odd_strides)));
    INVALID(from_buffer<float, 2>(changed(&Buffer::buf, reinterpret_cast<char*>(data) + 1)));

    Buffer pairs{data, 48, 8, 0, 2, "Zf", shape, nullptr, nullptr};
    assert((from_buffer<std::complex<float>, 2>(pairs)(0, 1).imag() == 3));
}

struct DLTensor {
    void* data;
    struct { int device_type, device_id; } device;
    int ndim;
    struct { uint8_t code, bits; uint16_t lanes; } dtype;
    int64_t *shape, *strides;
    uint64_t byte_offset;
};

void dlpack() {
    int64_t shape[] = {2, 3}, strides[] = {1, 2};
    DLTensor tensor{data, {1, 0}, 2, {2, 32, 1}, shape, nullptr, 8};
    auto view = from_dlpack<float, 2>(tensor);
    assert(view(1, 1) == 6 && view.device() == -1);
    INVALID(from_dlpack<int, 2>(tensor));
    INVALID(from_dlpack<float, 1>(tensor));

    tensor.strides = strides;
    tensor.device = {2, 1};
    view = from_dlpack<float, 2>(tensor);
    assert(view.is_f_contiguous() && view.device() == 1);
    tensor.device = {4, 0};
    INVALID(from_dlpack<float, 2>(tensor));
}

int main() {
    std::iota(data, data + 24, 0.0f);
    construction();
    slicing();
    buffers();
    dlpack();
    std::puts("all checks passed");
}
