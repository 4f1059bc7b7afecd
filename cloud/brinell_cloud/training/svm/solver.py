"""A one-against-one SVM on a ready kernel matrix, for the thousands of fits that a search needs.

It solves LIBSVM's problem by the same method (SMO with second-order working sets; Fan, Chen and Lin,
2005), but all pairs of classes share one float32 matrix and every inner loop vectorises.
"""

import numpy as np

from brinell.dsp.jit import jit

TOLERANCE = 1e-3
_BARRED = np.float32(1e30)


@jit
def pairwise_decisions(kernel: np.ndarray, diagonal: np.ndarray, edges: np.ndarray, caps: np.ndarray) -> np.ndarray:
    """``(pairs, test rows)`` decision values, in LIBSVM's order and sign.

    ``kernel`` is ``(train, train + test)``, training rows sorted by class; class ``c`` has rows
    ``edges[c]:edges[c + 1]`` and penalty ``caps[c]``.
    """
    classes, trained = len(caps), len(kernel)
    tested = kernel.shape[1] - trained
    decisions = np.empty((classes * (classes - 1) // 2, tested), np.float32)
    widest = (2 * np.diff(edges).max() + 15) // 16 * 16
    room = np.empty(min(widest, trained + 16) ** 2, np.float32)
    pair = 0
    for a in range(classes):
        for b in range(a + 1, classes):
            rows = np.concatenate((np.arange(edges[a], edges[a + 1]), np.arange(edges[b], edges[b + 1])))
            weights, bias = _solve(kernel, diagonal, rows, edges[a + 1] - edges[a], caps[a], caps[b], room)
            decision = decisions[pair]
            decision[:] = bias
            for i in range(len(rows)):
                if weights[i] != 0:
                    weight, similarities = weights[i], kernel[rows[i], trained:]
                    for t in range(tested):
                        decision[t] += weight * similarities[t]
            pair += 1
    return decisions


@jit
def _key(value: np.float32, index: int, index_bits: np.int32) -> np.int32:
    """An integer that sorts like ``value`` and ends in ``index``: its maximum vectorises, an argmax does not."""
    bits = np.float32(value).view(np.int32)
    return np.int32((bits ^ ((bits >> 31) & 0x7FFFFFFF)) & ~index_bits | np.int32(index))


@jit
def _solve(
    kernel: np.ndarray,
    diagonal: np.ndarray,
    rows: np.ndarray,
    positives: int,
    cap_a: float,
    cap_b: float,
    room: np.ndarray,
) -> tuple[np.ndarray, float]:
    """Signed dual weights and bias for one pair of classes. ``errors`` is target minus unbiased output."""
    n = len(rows)
    size = (n + 15) // 16 * 16  # Padding is barred from both directions.
    index_bits = np.int32(15)
    while index_bits < size:
        index_bits = np.int32(2 * index_bits + 1)
    weights, errors, own, no_rise, no_fall = np.zeros((5, size), np.float32)
    errors[:positives], errors[positives:n] = 1, -1
    no_rise[positives:] = no_fall[:positives] = no_fall[n:] = _BARRED
    for t in range(n):
        own[t] = diagonal[rows[t]]
    gram, gathered = room[: size * size].reshape(size, size), np.zeros(n, np.bool_)

    i = j = np.int32(0)
    for _ in range(1000 + 50 * n):
        top = bottom = np.int32(-(2**31))
        for t in range(size):
            top = max(top, _key(errors[t] - no_rise[t], t, index_bits))
            bottom = max(bottom, _key(-errors[t] - no_fall[t], t, index_bits))
        i, j = top & index_bits, bottom & index_bits
        if errors[i] - no_rise[i] - errors[j] - no_fall[j] < TOLERANCE:
            break
        if not gathered[i]:
            _gather(gram, gathered, kernel, rows, positives, i)
        best, highest, own_i = np.int32(0), errors[i], own[i]
        for t in range(size):
            gap = max(highest - errors[t] - no_fall[t], np.float32(0))
            curvature = max(own_i + own[t] - np.float32(2) * gram[i, t], np.float32(1e-7))
            best = max(best, _key(gap * gap / curvature, t, index_bits))
        partner = best & index_bits
        if not gathered[partner]:
            _gather(gram, gathered, kernel, rows, positives, partner)

        ceiling = np.float32(cap_a if i < positives else 0)
        floor = np.float32(0 if partner < positives else -cap_b)
        rise, fall = ceiling - weights[i], weights[partner] - floor
        curvature = max(own_i + own[partner] - np.float32(2) * gram[i, partner], np.float32(1e-7))
        step = min((highest - errors[partner]) / curvature, rise, fall)
        weights[i] = ceiling if step == rise else weights[i] + step
        weights[partner] = floor if step == fall else weights[partner] - step
        no_rise[i], no_fall[i] = _BARRED if step == rise else 0, 0
        no_rise[partner], no_fall[partner] = 0, _BARRED if step == fall else 0
        for t in range(size):
            errors[t] -= step * (gram[i, t] - gram[partner, t])
    return weights, (errors[i] + errors[j]) / 2


@jit
def _gather(
    gram: np.ndarray, gathered: np.ndarray, kernel: np.ndarray, rows: np.ndarray, positives: int, i: np.int32
) -> None:
    """Copy a row of the pair's matrix when it is first needed: most rows never are."""
    row = np.uint64(rows[i])
    first, second, split = np.uint64(rows[0]), np.uint64(rows[positives]), np.uint64(positives)
    for t in range(split):
        gram[i, t] = kernel[row, first + t]
    for t in range(np.uint64(len(rows) - positives)):
        gram[i, split + t] = kernel[row, second + t]
    for t in range(len(rows), len(gram)):
        gram[i, t] = 0
    gathered[i] = True


@jit
def tally(decisions: np.ndarray, classes: int) -> tuple[np.ndarray, np.ndarray]:
    """Each test row's winner by votes, and ``(classes, rows)``: every class's smallest pairwise margin."""
    rows = decisions.shape[1]
    votes = np.zeros((classes, rows), np.int32)
    margins = np.full((classes, rows), np.inf, np.float32)
    pair = 0
    for a in range(classes):
        for b in range(a + 1, classes):
            for winner, sign in ((a, np.float32(1)), (b, np.float32(-1))):
                for t in range(rows):
                    margin = sign * decisions[pair, t]
                    votes[winner, t] += margin > 0
                    margins[winner, t] = margin if margin < margins[winner, t] else margins[winner, t]
            pair += 1
    winners = np.zeros(rows, np.int64)
    for t in range(rows):
        for c in range(classes):
            if votes[c, t] > votes[winners[t], t]:
                winners[t] = c
    return winners, margins
