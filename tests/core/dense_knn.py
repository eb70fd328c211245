"""The neighbour models as a textbook states them: slow loops over a dense table, with NaN for no feedback."""

import numpy as np


def mean(values, otherwise=0.0):
    values = values[~np.isnan(values)]
    return values.mean() if len(values) else otherwise


def habits(table, method):
    """What each cell usually is, and its spread."""
    if method in ("item_center", "item_zscore"):
        return [each.T for each in habits(table.T, method.removeprefix("item_"))]
    usual, spread = np.zeros(table.shape), np.ones(table.shape)
    if method == "baseline":
        rest, rated = table - mean(table), ~np.isnan(table)
        reader_bias = np.zeros((len(table), 1))
        for _ in range(10):
            item_bias = np.nansum(rest - reader_bias, 0) / (10 + rated.sum(0))
            reader_bias = (np.nansum(rest - item_bias, 1) / (15 + rated.sum(1)))[:, None]
        usual += mean(table) + reader_bias + item_bias
    elif method:
        usual += [[mean(row, mean(table))] for row in table]
    if method == "zscore":
        spread *= np.array([[mean((row - mean(row)) ** 2) ** 0.5 or np.nanstd(table) or 1] for row in table])
    return usual, spread


def similarity(a, b, settings):
    both = ~np.isnan(a) & ~np.isnan(b)
    shared = both.sum()
    if not shared:
        return 0.0
    x, y = (np.nan_to_num(a), np.nan_to_num(b)) if settings.similarity in ("cosine", "jaccard") else (a[both], b[both])
    if settings.similarity == "pearson":
        x, y = x - x.mean(), y - y.mean()
    if settings.similarity == "jaccard":
        shared = np.logical_and(x, y).sum()
        value = shared / max(np.logical_or(x, y).sum(), 1)
    else:
        size = np.linalg.norm(x), np.linalg.norm(y)
        value = x @ y / size[0] / size[1] if min(size) > 1e-9 else 0.0
    return float(np.float32(value * shared / (shared + settings.shrink))) if value > 1e-6 else 0.0


class Dense:
    def __init__(self, table, settings, by_items, scale, likes=False):
        self.table, self.settings, self.by_items, self.scale, self.likes = table, settings, by_items, scale, likes
        self.usual, self.spread = habits(table, settings.normalize)
        self.z = (table - self.usual) / self.spread
        self.compared = table if settings.compare == "raw" else self.z
        if settings.min_rating is not None:
            self.compared = np.where(np.isnan(table), np.nan, table >= settings.min_rating)
        elif settings.similarity == "jaccard":
            self.compared = table * 0 + 1
        self.near = self.similarities(by_items)

    def similarities(self, of_items):
        rows = self.compared.T if of_items else self.compared
        found = np.zeros((len(rows), len(rows)))
        for a, b in zip(*np.triu_indices(len(rows), 1), strict=True):
            found[a, b] = found[b, a] = similarity(rows[a], rows[b], self.settings)
        return found

    def nearest(self, row, allowed=None):
        others = [other for other in np.flatnonzero(self.near[row]) if allowed is None or allowed[other]]
        return sorted(others, key=lambda other: -self.near[row, other])[: self.settings.k]

    def weight(self, row, other):
        return self.near[row, other] if self.settings.aggregate == "weighted" else 1.0

    def votes(self, reader, item):
        """The weight and the normalised rating of each neighbour."""
        row, ballot = (item, self.z[reader]) if self.by_items else (reader, self.z[:, item])
        nearest = self.nearest(row, ~np.isnan(ballot) if self.settings.unrated == "skip" else None)
        return np.array([self.weight(row, other) for other in nearest]), ballot[nearest]

    def estimate(self, reader, item):
        weights, votes = self.votes(reader, item)
        z = weights @ np.nan_to_num(votes) / weights.sum() if len(weights) else 0
        return self.usual[reader, item] + self.spread[reader, item] * z

    def predict(self, reader, item):
        known_reader, known_item = ~np.isnan(self.table[reader]).all(), ~np.isnan(self.table[:, item]).all()
        has_neighbours = known_reader and known_item and len(self.votes(reader, item)[0])
        has_habit = {None: False, "center": known_reader, "zscore": known_reader, "baseline": True}
        if has_neighbours or has_habit.get(self.settings.normalize, known_item):
            return np.clip(self.estimate(reader, item), *self.scale)
        centred = self.table - habits(self.table, "center")[0]
        return np.clip(mean(self.table[reader], mean(self.table)) + mean(centred[:, item]), *self.scale)

    def list_score(self, reader, item):
        """None for an item that stays off the list."""
        weights, votes = self.votes(reader, item)
        if not self.likes:
            return None if np.isnan(votes).all() else self.estimate(reader, item)
        if self.settings.unrated == "zero":
            return self.estimate(reader, item) if weights @ np.nan_to_num(votes) > 1e-6 else None
        z = np.nan_to_num(self.z)
        if self.by_items:
            voters = [other for other in range(z.shape[1]) if item in self.nearest(other)]
            total = sum(self.weight(other, item) * z[reader, other] for other in voters)
        else:
            total = sum(self.weight(reader, other) * z[other, item] for other in self.nearest(reader))
        return total if total > 1e-6 else None
