"""Whole NumPy programs, unchanged, given tensors in place of arrays."""

from bench.case import Case


def program(name: str, inputs: str, call: str) -> Case:
    return Case(name, inputs, call, torch=None, setup="from bench.programs import *")


CASES = [
    program("k-means", "p = rng.normal(size=(30_000, 8))", "k_means(p, 10, 3)"),
    program("heat equation", "u = rng.random((700, 700))", "heat_equation(u, 10)"),
    program("n-body", "p = rng.normal(size=(500, 3)); m = rng.random(500)", "n_body(p, m, 3)"),
    program(
        "causal attention",
        "x = normal((512, 256)); w = normal((256, 768)) / 10",
        "causal_attention(x, w, 8)",
    ),
    program(
        "histogram equalization",
        "image = rng.integers(0, 256, (1080, 1920, 3), 'uint8')",
        "equalize_histogram(image)",
    ),
    program(
        "edit distance", "a = rng.integers(0, 4, 120); b = a[::-1].copy()", "edit_distance(a, b)"
    ),
    program(
        "logistic regression",
        "x = rng.normal(size=(50_000, 20)); y = (x[:, 0] > rng.normal(size=50_000)) * 1.0",
        "logistic_regression(x, y, 4)",
    ),
    program("Asian option", "z = rng.normal(size=(20_000, 100))", "asian_option(z)"),
    program("spectrogram", "s = rng.normal(size=1_000_000)", "spectrogram(s, 512)"),
    program("game of life", "b = rng.integers(0, 2, (1000, 1000), 'uint8')", "game_of_life(b, 10)"),
    program(
        "PageRank",
        "s = rng.integers(0, 100_000, 500_000); t = rng.integers(0, 100_000, 500_000)",
        "page_rank(s, t, 100_000, 5)",
    ),
    program("Lorenz attractor", "s = np.ones(3)", "lorenz_attractor(s, 200)"),
    program("Kalman filter", "z = rng.normal(size=(300, 2)).cumsum(0)", "kalman_filter(z)"),
    program(
        "heartbeat",
        "e = np.sin(np.arange(300_000) / 90) ** 40 + rng.normal(size=300_000) / 50",
        "heartbeat(e)",
    ),
    program(
        "Ising model",
        "s = rng.choice([-1, 1], (32, 32)); r = rng.random((4, 32, 32))",
        "ising(s, r)",
    ),
    program("portfolio", "p = np.exp(rng.normal(size=(750, 30)).cumsum(0) / 100)", "portfolio(p)"),
    program("split-step waves", "p = rng.normal(size=(256, 256)) + 0j", "split_step(p, 4)"),
    program(
        "mesh normals",
        "v = rng.normal(size=(10_000, 3)); f = rng.integers(0, 10_000, (20_000, 3))",
        "mesh_normals(v, f)",
    ),
    program(
        "climate",
        "t = rng.normal(size=(120, 45, 90)); t[t > 2] = np.nan; y = np.linspace(-88, 88, 45)",
        "climate(t, y)",
    ),
    program(
        "box suppression",
        "b = rng.random((1000, 2)) * 500; b = np.hstack([b, b + 50]); s = rng.random(1000)",
        "suppress_boxes(b, s)",
    ),
    program("tridiagonal solver", "u = rng.random(300)", "tridiagonal_diffusion(u, 20)"),
]
