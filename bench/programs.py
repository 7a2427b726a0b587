"""Ordinary NumPy programs from many fields. None knows what kind of array it is given."""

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


def kalman_filter(measurements, dt=0.1):
    motion = np.eye(4) + dt * np.eye(4, k=2)
    sensor = np.eye(2, 4)
    state = np.concatenate([measurements[0], np.zeros(2)])
    covariance = np.diag(np.tile(np.var(measurements, axis=0), 2))
    track = np.zeros((len(measurements), 4))
    for k, z in enumerate(measurements):
        state = motion @ state
        covariance = motion @ covariance @ motion.T + 0.01 * np.eye(4)
        innovation = sensor @ covariance @ sensor.T + 0.5 * np.eye(2)
        gain = covariance @ sensor.T @ np.linalg.inv(innovation)
        state = state + np.dot(gain, z - sensor.dot(state))
        covariance = (np.eye(4) - gain @ sensor) @ covariance
        track[k] = state
    return track, np.trace(covariance)


def heartbeat(ecg, rate=360):
    t = np.arange(len(ecg)) / rate
    trend = np.polyval(np.polyfit(t[::50], ecg[::50], 3), t)
    slope = np.convolve(ecg - trend, [2, 1, 0, -1, -2], mode="same")
    energy = np.convolve(slope**2, np.ones(54) / 54, mode="same")
    inner = energy[1:-1]
    is_peak = (inner > energy[:-2]) & (inner > energy[2:]) & (inner > np.percentile(energy, 90))
    peaks = np.where(is_peak)[0] + 1
    intervals = np.diff(peaks) / rate
    pulse = np.interp(t, peaks[1:] / rate, 60 / intervals)
    return pulse, np.sqrt(np.mean(np.diff(intervals) ** 2))


def ising(spins, randoms, beta=0.4):
    spins = spins.copy()
    n = spins.shape[0]
    for sweep in randoms:
        for i in range(n):
            for j in range(n):
                field = spins[(i + 1) % n, j] + spins[i - 1, j]
                field += spins[i, (j + 1) % n] + spins[i, j - 1]
                change = 2 * spins[i, j] * field
                if change <= 0 or sweep[i, j] < np.exp(-beta * change):
                    spins[i, j] *= -1
    return spins, abs(spins.mean())


def portfolio(prices):
    returns = np.diff(np.log(prices), axis=0)
    wealth = [1.0]
    for day in range(120, len(returns) - 5, 5):
        window = returns[day - 120 : day]
        sigma = np.cov(window.T)
        sigma = 0.9 * sigma + 0.1 * np.diag(np.diag(sigma))
        weights = np.clip(np.linalg.solve(sigma, np.ones(len(sigma))), 0, None)
        weights /= weights.sum()
        wealth.append(wealth[-1] * np.exp(returns[day : day + 5].sum(0)).dot(weights))
    wealth = np.array(wealth)
    drawdown = (1 - wealth / np.maximum.accumulate(wealth)).max()
    return wealth, drawdown, np.percentile(returns @ weights, 5)


def split_step(psi, steps, dt=0.01):
    n = len(psi)
    k = 2 * np.pi * np.fft.fftfreq(n, 0.1)
    kx, ky = np.meshgrid(k, k)
    kinetic = np.exp(-0.5j * dt * (kx**2 + ky**2))
    for _ in range(steps):
        psi = psi * np.exp(-1j * dt * np.abs(psi) ** 2)
        psi = np.fft.ifft2(kinetic * np.fft.fft2(psi))
        psi /= np.sqrt(np.sum(np.abs(psi) ** 2))
    return np.fft.fftshift(np.abs(psi)), np.real(np.vdot(psi, psi))


def mesh_normals(vertices, faces):
    a, b, c = (vertices[faces[:, k]] for k in range(3))
    normals = np.cross(b - a, c - a)
    areas = np.linalg.norm(normals, axis=1) / 2
    at_vertices = np.zeros(vertices.shape)
    for k in range(3):
        np.add.at(at_vertices, faces[:, k], normals)
    at_vertices /= np.maximum(np.linalg.norm(at_vertices, axis=1, keepdims=True), 1e-12)
    edges = np.sort(np.vstack([faces[:, [0, 1]], faces[:, [1, 2]], faces[:, [2, 0]]]), axis=1)
    return at_vertices, areas.sum(), np.einsum("ij,ij->", a, normals) / 6, np.unique(edges, axis=0)


def climate(temperature, latitudes):
    months = temperature.reshape(-1, 12, *temperature.shape[1:])
    anomaly = (months - np.nanmean(months, axis=0)).reshape(temperature.shape)
    weights = np.cos(np.deg2rad(latitudes))
    series = np.average(np.nanmean(anomaly, axis=2), axis=1, weights=weights)
    spread = np.nanmax(anomaly, axis=0) - np.nanmin(anomaly, axis=0)
    trend = np.polyfit(np.arange(len(series)), series, 1)
    return trend, spread, np.nanmedian(temperature, axis=0), np.nanpercentile(anomaly, 99)


def suppress_boxes(boxes, scores, limit=0.3):
    x1, y1, x2, y2 = boxes.T
    areas = (x2 - x1) * (y2 - y1)
    order = scores.argsort()[::-1]
    keep = []
    while order.size > 0:
        i = order[0]
        keep.append(i)
        rest = order[1:]
        w = np.maximum(0.0, np.minimum(x2[i], x2[rest]) - np.maximum(x1[i], x1[rest]))
        h = np.maximum(0.0, np.minimum(y2[i], y2[rest]) - np.maximum(y1[i], y1[rest]))
        overlap = w * h / (areas[i] + areas[rest] - w * h)
        order = order[np.where(overlap <= limit)[0] + 1]
    return boxes[keep]


def tridiagonal_diffusion(u, steps, r=0.4):
    n = len(u)
    u = u.copy()
    for _ in range(steps):
        c, d = np.zeros(n), np.zeros_like(u)
        c[0], d[0] = -r / (1 + 2 * r), u[0] / (1 + 2 * r)
        for i in range(1, n):
            pivot = 1 + 2 * r + r * c[i - 1]
            c[i] = -r / pivot
            d[i] = (u[i] + r * d[i - 1]) / pivot
        u[-1] = d[-1]
        for i in range(n - 2, -1, -1):
            u[i] = d[i] - c[i] * u[i + 1]
    return u
