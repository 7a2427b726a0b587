"""Ordinary NumPy programs from a dozen fields. None knows what kind of array it is given."""

import numpy as np


def k_means(points, k, rounds):
    centers = points[:k].copy()
    for _ in range(rounds):
        distances = ((points[:, None, :] - centers[None, :, :]) ** 2).sum(axis=2)
        labels = np.argmin(distances, axis=1)
        centers = np.array([points[labels == j].mean(axis=0) for j in range(k)])
    return centers, labels


def heat_equation(plate, steps):
    u = np.pad(plate, 1)
    for _ in range(steps):
        laplacian = u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2] - 4 * u[1:-1, 1:-1]
        u[1:-1, 1:-1] += 0.2 * laplacian
    return u[1:-1, 1:-1]


def n_body(positions, masses, steps, dt=0.01):
    velocities = np.zeros_like(positions)
    for _ in range(steps):
        offsets = positions[np.newaxis] - positions[:, np.newaxis]
        distances = np.sqrt(np.sum(offsets**2, axis=-1) + 0.01)
        pulls = masses / distances**3
        np.fill_diagonal(pulls, 0)
        velocities += dt * np.einsum("ij,ijk->ik", pulls, offsets)
        positions = positions + dt * velocities
    return positions, 0.5 * np.dot(masses, np.linalg.norm(velocities, axis=1) ** 2)


def causal_attention(x, weights, heads):
    length, width = x.shape
    x = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)
    q, k, v = (
        part.reshape(length, heads, -1).transpose(1, 0, 2)
        for part in np.split(x @ weights, 3, axis=-1)
    )
    scores = q @ k.swapaxes(-1, -2) / width**0.5
    scores = np.where(np.tri(length, dtype=bool), scores, -np.inf)
    attention = np.exp(scores - scores.max(axis=-1, keepdims=True))
    attention /= attention.sum(axis=-1, keepdims=True)
    return np.hstack(list(attention @ v))


def equalize_histogram(image):
    gray = (image @ np.array([0.25, 0.5, 0.25])).astype(np.uint8)
    counts, _ = np.histogram(gray, bins=256, range=(0, 256))
    cumulative = np.cumsum(counts)
    table = np.round(255 * cumulative / cumulative[-1]).astype(np.uint8)
    return table[gray], np.percentile(gray, [5, 50, 95])


def edit_distance(first, second):
    table = np.zeros_like(first, shape=(len(first) + 1, len(second) + 1))
    table[:, 0] = np.arange(len(first) + 1)
    table[0, :] = np.arange(len(second) + 1)
    for i in range(1, len(first) + 1):
        for j in range(1, len(second) + 1):
            cost = 0 if first[i - 1] == second[j - 1] else 1
            table[i, j] = min(table[i - 1, j] + 1, table[i, j - 1] + 1, table[i - 1, j - 1] + cost)
    return table[-1, -1]


def logistic_regression(features, targets, steps):
    x = (features - features.mean(axis=0)) / features.std(axis=0)
    x = np.column_stack([np.ones(len(x)), x])
    weights = np.zeros(x.shape[1])
    for _ in range(steps):
        p = 1 / (1 + np.exp(-(x @ weights)))
        hessian = x.T @ (x * (p * (1 - p))[:, None]) + np.eye(len(weights))
        weights -= np.linalg.solve(hessian, x.T @ (p - targets) + weights)
    return weights, np.mean((p > 0.5) == targets)


def asian_option(shocks, spot=100.0, strike=105.0, rate=0.03, volatility=0.2):
    dt = 1 / shocks.shape[1]
    returns = (rate - volatility**2 / 2) * dt + volatility * dt**0.5 * shocks
    prices = spot * np.exp(np.cumsum(returns, axis=1))
    payoffs = np.exp(-rate) * np.maximum(prices.mean(axis=1) - strike, 0)
    return payoffs.mean(), payoffs.std(ddof=1) / np.sqrt(len(payoffs)), np.median(prices[:, -1])


def spectrogram(signal, width):
    frames = np.lib.stride_tricks.sliding_window_view(signal, width)[:: width // 2]
    power = np.abs(np.fft.rfft(frames * np.hanning(width))) ** 2
    centroids = power @ np.fft.rfftfreq(width) / power.sum(axis=1)
    return 10 * np.log10(power + 1e-3), centroids


def game_of_life(board, generations):
    for _ in range(generations):
        neighbours = sum(
            np.roll(board, (down, right), axis=(0, 1))
            for down in (-1, 0, 1)
            for right in (-1, 0, 1)
            if down or right
        )
        board = ((neighbours == 3) | ((board == 1) & (neighbours == 2))).astype(np.uint8)
    return board, np.count_nonzero(board)


def page_rank(sources, targets, n, rounds):
    degrees = np.bincount(sources, minlength=n)
    rank = np.full_like(degrees, 1 / n, dtype=float)
    for _ in range(rounds):
        received = np.zeros_like(rank)
        np.add.at(received, targets, (rank / np.maximum(degrees, 1))[sources])
        rank = 0.15 / n + 0.85 * (received + rank[degrees == 0].sum() / n)
    return rank, np.sort(rank)[-10:]


def lorenz_attractor(state, steps, dt=0.005):
    def slope(s):
        x, y, z = s
        return np.stack([10 * (y - x), x * (28 - z) - y, x * y - 8 / 3 * z])

    for _ in range(steps):
        a = slope(state)
        b = slope(state + dt / 2 * a)
        c = slope(state + dt / 2 * b)
        d = slope(state + dt * c)
        state = state + dt / 6 * (a + 2 * b + 2 * c + d)
    return state
