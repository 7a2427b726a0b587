"""Runs a small network in 8 bits on batches of varying size, inside one fixed block of memory."""

from itertools import pairwise

import tensorcore as tc

WIDTHS = (64, 128, 128, 10)
BATCH_SIZES = (1, 32, 7, 256, 100)

rng = tc.random.default_rng(0)
layers = [
    (
        rng.normal(0, (2 / n_in) ** 0.5, (n_out, n_in), dtype=tc.float32),
        rng.normal(0, 0.1, n_out, dtype=tc.float32),
    )
    for n_in, n_out in pairwise(WIDTHS)
]
# Weights are quantized once, with a scale for each output. Activations are calibrated per batch.
quantized_layers = [(tc.quantize(w, axis=0, symmetric=True).T, bias) for w, bias in layers]


def run_in_float32(x: tc.Tensor) -> tc.Tensor:
    for weights, bias in layers[:-1]:
        x = tc.maximum(x @ weights.T + bias, 0)
    weights, bias = layers[-1]
    return x @ weights.T + bias


def run_in_int8(x: tc.Tensor, scores: tc.DynamicTensor) -> None:
    for weights, bias in quantized_layers[:-1]:
        x = tc.maximum(tc.quantize(x, tc.uint8) @ weights + bias, 0)
    weights, bias = quantized_layers[-1]
    tc.add(tc.quantize(x, tc.uint8) @ weights, bias, out=scores)  # it takes the result's shape


arena = tc.Arena(1 << 20)
scores = tc.DynamicTensor(tc.empty((max(BATCH_SIZES), WIDTHS[-1]), tc.float32))
for batch_size in BATCH_SIZES:
    batch = rng.standard_normal((batch_size, WIDTHS[0]), tc.float32)
    with tc.use_allocator(arena):
        run_in_int8(batch, scores)
    expected = run_in_float32(batch)
    error = tc.linalg.vector_norm(scores - expected) / tc.linalg.vector_norm(expected)
    print(f"scores of shape {scores.shape}: {error:.1%} from float32")
print(f"The arena has {arena.in_use} bytes in use.")
