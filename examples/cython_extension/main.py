from distances import manhattan

import tensorcore as tc

points = tc.random.default_rng(0).normal(size=(8, 200)).T[::-1]  # a view: nothing is copied
found = manhattan(tc.as_read_only_tensor(points))

assert tc.allclose(found, abs(points[:, None] - points).sum(axis=-1))
print(f"The largest of {found.size} distances is {found.max():.3f}.")
