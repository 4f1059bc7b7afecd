"""Cross-validation of a one-against-one SVM, for the thousands of candidates that a search scores.

It solves LIBSVM's problem by the same method (SMO with second-order working sets; Fan, Chen and Lin, 2005), in single
precision and with loops that vectorise. One kernel matrix for each pair of classes serves all folds: held-out rows are
barred from the solution, and the solver's own bookkeeping then gives their decision values.
"""

from typing import NamedTuple

import numpy as np

from brinell.dsp.jit import jit

# In margins. LIBSVM goes on to 0.001, which takes several times as long and changes hardly an answer.
TOLERANCE = 0.03
# Classes that overlap under a large C never get there. Their answers have settled long before.
_STEPS_PER_ROW = 6
_BARRED = np.float32(1e30)
_LANES = 16


class Rows(NamedTuple):
    """What is cross-validated, sorted by class."""

    edges: np.ndarray
    """Class ``c`` has rows ``edges[c]:edges[c + 1]``."""
    folds: np.ndarray
    costs: np.ndarray
    """Of getting each row wrong."""
    balance: np.ndarray
    """``(folds, classes)``: each class's weight while that fold is held out."""
    narrow_share: float
    """A row that is right by a margin of 0 costs this share of an error."""


@jit
def held_out_losses(rows: Rows, x: np.ndarray, pairs: np.ndarray, c: float, sigma: float, limit: float) -> np.ndarray:
    """What each row costs while it is held out; it is wrong if its class loses any of these ``pairs``.

    A ``sigma`` of 0 is the linear kernel. It stops as soon as the sum has passed ``limit``.
    """
    losses, total = np.zeros(len(x)), 0.0
    widest = _padded(min(2 * np.diff(rows.edges).max(), len(x)))
    room, work = np.empty(widest * widest, np.float32), np.empty((5, widest), np.float32)
    for a, b in pairs:
        own = np.concatenate((np.arange(rows.edges[a], rows.edges[a + 1]), np.arange(rows.edges[b], rows.edges[b + 1])))
        positives, folds = rows.edges[a + 1] - rows.edges[a], rows.folds[own]
        kernel = _kernel(x, own, np.float32(sigma), room)
        for fold in range(len(rows.balance)):
            caps = np.float32(c * rows.balance[fold, a]), np.float32(c * rows.balance[fold, b])
            margins = _solve(kernel, folds, fold, positives, caps, work)
            for t in range(len(own)):
                if folds[t] == fold and margins[t] < 1:
                    share = rows.narrow_share * (1 - margins[t]) ** 2 if margins[t] > 0 else 1.0
                    more = max(share * rows.costs[own[t]] - losses[own[t]], 0.0)
                    losses[own[t]] += more
                    total += more
            if total > limit:
                return losses
    return losses


@jit
def _padded(count: int) -> int:
    return (count + _LANES - 1) // _LANES * _LANES


@jit
def _kernel(x: np.ndarray, own: np.ndarray, sigma: np.float32, room: np.ndarray) -> np.ndarray:
    """Among the ``own`` rows, padded, in ``room``."""
    size = _padded(len(own))
    chosen = np.zeros((size, x.shape[1]), np.float32)
    for t in range(len(own)):
        for column in range(x.shape[1]):
            chosen[t, column] = x[own[t], column]
    kernel = np.dot(chosen, chosen.T, room[: size * size].reshape(size, size))
    if sigma:
        norms = np.diag(kernel)
        for i in range(len(own)):
            row, norm = kernel[i], norms[i]
            for t in range(size):
                row[t] = _decay(sigma * (norm + norms[t] - np.float32(2) * row[t]))
    return kernel


@jit
def _decay(value: np.float32) -> np.float32:
    """``exp(-value)`` to five digits. The library's is not vectorised, and slows down on subnormal results."""
    halvings = min(max(value, np.float32(0)), np.float32(30)) * np.float32(1 / np.log(2))
    whole = np.int32(halvings)
    part = halvings - np.float32(whole)
    # A polynomial for 2 ** -part on [0, 1], and the bits of 2 ** -whole.
    rest = np.float32(0.2394760) + part * (np.float32(-0.0532310) + part * np.float32(0.0068408))
    fraction = np.float32(1) + part * (np.float32(-0.6930858) + part * rest)
    return fraction * np.int32((127 - whole) << 23).view(np.float32)


@jit
def _key(value: np.float32, index: int, index_bits: np.int32) -> np.int32:
    """An integer that sorts like ``value`` and ends in ``index``: its maximum vectorises, an argmax does not."""
    bits = np.float32(value).view(np.int32)
    return np.int32((bits ^ ((bits >> 31) & 0x7FFFFFFF)) & ~index_bits | np.int32(index))


@jit
def _solve(
    kernel: np.ndarray,
    folds: np.ndarray,
    fold: int,
    positives: int,
    caps: tuple[np.float32, np.float32],
    work: np.ndarray,
) -> np.ndarray:
    """Each row's margin in favour of its own class, under the SVM of the rows that are not in ``fold``.

    ``weights`` are the signed dual ones, and ``errors`` are target minus unbiased output.
    """
    n, size = len(folds), len(kernel)
    index_bits = np.int32(_LANES - 1)
    while index_bits < size:
        index_bits = np.int32(2 * index_bits + 1)
    weights, errors, own, no_rise, no_fall = work[0], work[1], work[2], work[3], work[4]
    for t in range(size):
        is_barred, is_positive = t >= n or folds[t] == fold, t < positives
        weights[t], errors[t], own[t] = 0, 1 if is_positive else -1, kernel[t, t]
        no_rise[t] = _BARRED if is_barred or not is_positive else 0
        no_fall[t] = _BARRED if is_barred or is_positive else 0

    i = j = partner = np.int32(0)
    step = np.float32(0)
    for _ in range(_STEPS_PER_ROW * size):
        top = bottom = np.int32(-(2**31))
        for t in range(size):
            error = errors[t] - step * (kernel[i, t] - kernel[partner, t])
            errors[t] = error
            top = max(top, _key(error - no_rise[t], t, index_bits))
            bottom = max(bottom, _key(-error - no_fall[t], t, index_bits))
        i, j = top & index_bits, bottom & index_bits
        if errors[i] - no_rise[i] - errors[j] - no_fall[j] < TOLERANCE:
            break
        best, highest, own_i = np.int32(0), errors[i], own[i]
        for t in range(size):
            gap = max(highest - errors[t] - no_fall[t], np.float32(0))
            curvature = max(own_i + own[t] - np.float32(2) * kernel[i, t], np.float32(1e-7))
            best = max(best, _key(gap * gap / curvature, t, index_bits))
        partner = best & index_bits

        ceiling = caps[0] if i < positives else np.float32(0)
        floor = np.float32(0) if partner < positives else -caps[1]
        rise, fall = ceiling - weights[i], weights[partner] - floor
        curvature = max(own_i + own[partner] - np.float32(2) * kernel[i, partner], np.float32(1e-7))
        step = min((highest - errors[partner]) / curvature, rise, fall)
        weights[i] = ceiling if step == rise else weights[i] + step
        weights[partner] = floor if step == fall else weights[partner] - step
        no_rise[i], no_fall[i] = _BARRED if step == rise else 0, 0
        no_rise[partner], no_fall[partner] = 0, _BARRED if step == fall else 0

    bias = (errors[i] + errors[j]) / 2
    for t in range(n):
        errors[t] = 1 + (bias - errors[t] if t < positives else errors[t] - bias)
    return errors
