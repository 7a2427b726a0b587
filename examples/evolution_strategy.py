"""An evolution strategy that shows its population to the user's code, read-only and uncopied."""

from collections.abc import Callable

import tensorcore as tc

Cost = Callable[[tc.ReadOnlyTensor], tc.Tensor]  # from one candidate per row to their costs


def minimize(cost: Cost, n_parameters: int, n_steps: int = 300, size: int = 200) -> tc.Tensor:
    rng = tc.random.default_rng(0)
    centre, spread = tc.zeros(n_parameters), 1.0
    population = tc.empty((size, n_parameters))
    shown = tc.as_read_only_tensor(population)  # follows what we write into `population`
    for _ in range(n_steps):
        noise = rng.standard_normal(population.shape)
        tc.add(centre, spread * noise, out=population)
        costs = cost(shown)
        advantage = (costs.mean() - costs) / costs.std()
        centre += spread * (advantage @ noise) / size
        spread *= 0.98
    return centre


target = tc.linspace(-2, 2, 10)


def distance(candidates: tc.ReadOnlyTensor) -> tc.Tensor:
    return ((candidates - target) ** 2).sum(axis=1)


def careless_distance(candidates: tc.Tensor) -> tc.Tensor:
    candidates -= target  # would corrupt the population
    return (candidates**2).sum(axis=1)


best = minimize(distance, target.size)
assert tc.allclose(best, target, atol=0.01)
print(f"Found the target to within {abs(best - target).max():.4f}.")

try:
    minimize(careless_distance, target.size)
except tc.ReadOnlyError as error:
    print(f"The careless cost function was stopped: {error}")
