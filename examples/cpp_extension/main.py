from integral import integral_image

import tensorcore as tc

photo = tc.random.default_rng(0).integers(0, 256, (48, 64, 3), dtype=tc.uint8)
green = photo[:, :, 1]  # a view: the function sees its strides
sums = tc.empty(green.shape, dtype=tc.int64)
integral_image(green, sums)

assert sums[20, 30] == green[:21, :31].sum()
print(f"The green channel adds up to {sums[-1, -1]}.")

try:
    integral_image(green, tc.as_read_only_tensor(sums))
except ValueError as error:
    print(f"A read-only output is refused: {error}")
