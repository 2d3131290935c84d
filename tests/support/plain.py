"""Plain twins of the fast comparison and matching routines."""

import numpy as np


def random_filters(rng, count, length):
    """Filters of any fill, among them empty, full and repeated ones."""
    fill = rng.choice([0, 0.02, 0.3, 0.5, 0.9, 1], (count, 1), p=[0.05, 0.1, 0.3, 0.4, 0.1, 0.05])
    filters = np.packbits(rng.random((count, length)) < fill, axis=1)
    copies = rng.random(count) < 0.2
    filters[copies] = filters[0]
    return filters


def score_matrix(a, b, similarity):
    """NaN where a record is blank."""
    x, y = (np.unpackbits(filters, axis=1).astype(float) for filters in (a, b))
    x_size, y_size = x.sum(axis=1)[:, None], y.sum(axis=1)[None, :]
    shared = x @ y.T
    with np.errstate(all="ignore"):
        if similarity == "dice":
            scores = 2 * shared / (x_size + y_size)
        elif similarity == "jaccard":
            scores = shared / (x_size + y_size - shared)
        else:
            everyone = np.vstack([x, y])
            flat = 30 * everyone.sum() / everyone.any(axis=1).sum() / x.shape[1]
            mean = everyone.sum(axis=0) + flat
            x, y = x - x_size * mean / mean.sum(), y - y_size.T * mean / mean.sum()
            x_norm, y_norm = (np.linalg.norm(z, axis=1) for z in (x, y))
            scores = x @ y.T / np.outer(x_norm, y_norm)
            scores[x_norm < 1e-3] = np.nan
            scores[:, y_norm < 1e-3] = np.nan
    return np.where((x_size > 0) & (y_size > 0), scores, np.nan)


def greedy_links(scores, threshold):
    ranked = sorted((-scores[r, c], r, c) for r, c in np.argwhere(scores >= threshold).tolist())
    rows, columns, links = set(), set(), []
    for _, row, column in ranked:
        if row not in rows and column not in columns:
            rows.add(row)
            columns.add(column)
            links.append([row, column])
    return links
