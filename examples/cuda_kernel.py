"""Your own CUDA kernel on tensors: a 3x3 box blur. Needs a GPU and the `nvrtc` extra."""

import numpy as np

import tensorcore as tc

blur = tc.cuda.Kernel(
    """
    #include <tensorcore/tensor_view.hpp>
    using tensorcore::TensorView;

    __global__ void blur(TensorView<float, 2> out, TensorView<const float, 2> image) {
        int y = blockIdx.y * blockDim.y + threadIdx.y, x = blockIdx.x * blockDim.x + threadIdx.x;
        if (y >= out.shape(0) || x >= out.shape(1)) return;
        float sum = 0;
        for (int dy = 0; dy < 3; ++dy)
            for (int dx = 0; dx < 3; ++dx) sum += image(y + dy, x + dx);
        out(y, x) = sum / 9;
    }
    """,
    "blur",
)

pixels = np.random.default_rng(0).random((120, 160, 3), dtype=np.float32)
green = tc.asarray(pixels, device="cuda")[:, :, 1]  # a view: the kernel sees its strides
height, width = green.shape[0] - 2, green.shape[1] - 2
out = tc.empty((height, width), dtype=tc.float32, device="cuda")

blur(((width + 31) // 32, (height + 7) // 8), (32, 8), out, green)

expected = np.lib.stride_tricks.sliding_window_view(pixels[:, :, 1], (3, 3)).mean((2, 3))
np.testing.assert_allclose(out.to_device("cpu").numpy(), expected, rtol=1e-6)
print(f"Blurred {height} x {width} pixels on {tc.cuda.device_name()}; NumPy agrees.")
