// A C++ function that takes TensorViews, and the few lines that let Python call it.
#include <Python.h>

#include <stdexcept>
#include <tensorcore/tensor_view.hpp>

using tensorcore::TensorView;

// out(y, x) becomes the sum of the pixels above and to the left of (y, x), itself included.
void integral_image(TensorView<const unsigned char, 2> image, TensorView<long, 2> out) {
    if (image.shape() != out.shape()) throw std::invalid_argument("the shapes differ");
    for (long y = 0; y < image.shape(0); ++y) {
        auto row = image.slice(y);  // a TensorView<const unsigned char, 1>
        long sum = 0;
        for (long x = 0; x < row.size(); ++x) {
            sum += row(x);
            out(y, x) = sum + (y > 0 ? out(y - 1, x) : 0);
        }
    }
}

namespace {

// Keeps an object's memory in place while a view of it exists.
struct Buffer : Py_buffer {
    Buffer() : Py_buffer{} {}
    ~Buffer() { PyBuffer_Release(this); }
    bool open(PyObject* owner) { return PyObject_GetBuffer(owner, this, PyBUF_RECORDS_RO) == 0; }
};

PyObject* call_integral_image(PyObject*, PyObject* arguments) {
    PyObject *image_object, *out_object;
    Buffer image, out;
    if (!PyArg_ParseTuple(arguments, "OO", &image_object, &out_object)) return nullptr;
    if (!image.open(image_object) || !out.open(out_object)) return nullptr;
    try {
        // from_buffer checks the dtype and rank, and that `out` may be written.
        integral_image(tensorcore::from_buffer<const unsigned char, 2>(image),
                       tensorcore::from_buffer<long, 2>(out));
    } catch (const std::invalid_argument& error) {
        return PyErr_Format(PyExc_ValueError, "integral_image: %s", error.what());
    }
    Py_RETURN_NONE;
}

PyMethodDef methods[] = {{"integral_image", call_integral_image, METH_VARARGS, nullptr}, {}};
PyModuleDef definition = {PyModuleDef_HEAD_INIT, "integral", nullptr, 0, methods};

}  // namespace

PyMODINIT_FUNC PyInit_integral() { return PyModule_Create(&definition); }
