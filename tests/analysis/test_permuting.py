import numpy as np
import pytest

from smtl.engine.permutation import Masks


def packed(rows):
    padded = np.pad(rows, ((0, 0), (0, -rows.shape[1] % 512)))
    return np.packbits(padded, axis=1, bitorder="little").view(np.int64)


@pytest.mark.parametrize("traces", [1, 15, 16, 17, 64, 255, 256, 1300])
@pytest.mark.parametrize("mask_count", [19, 512, 1100])
@pytest.mark.parametrize("member_share", [1, 0.6, 0])
def test_it_lists_what_a_matrix_product_does(traces, mask_count, member_share):
    rng = np.random.default_rng([traces, mask_count])
    members = rng.random((1, traces)) < member_share
    masks = members & (rng.random((mask_count, traces)) < np.linspace(1, 0, mask_count)[:, None])
    rows = rng.random((60, traces)) < np.linspace(0, 1, 60)[:, None]
    lines = np.r_[rng.permutation(60), 59, 59]
    shared = rows[lines].astype(int) @ masks.T
    needs = rng.integers(1, shared.max(axis=1) + 2)
    needs[-2:] = 1, max(1, members.sum())

    batches = Masks(packed(masks)).exceeding(packed(rows), lines, needs.take)
    places, chosen = np.nonzero(shared >= needs[:, None])
    assert np.array_equal(np.hstack(list(batches)), [places, chosen, shared[places, chosen]])


@pytest.mark.parametrize("seed", range(4))
def test_lines_that_drift_are_counted_from_their_neighbours(seed):
    rng = np.random.default_rng(seed)
    masks = rng.random((700, 1100)) < 0.5
    changes = rng.random((300, 1100)) < rng.choice([0, 0.002, 0.03, 0.4], (300, 1))
    rows = np.logical_xor.accumulate(changes.reshape(-1, seed + 1, 1100)).reshape(300, -1)
    shared = rows.astype(float) @ masks.T
    needs = np.quantile(shared, 0.9, axis=1).astype(int) + rng.choice([1, 1, 2000], 300)

    batches = list(Masks(packed(masks)).exceeding(packed(rows), np.arange(300), needs.take))
    places, chosen = np.nonzero(shared >= needs[:, None])
    assert len(batches) > 1
    assert np.array_equal(np.hstack(batches), [places, chosen, shared[places, chosen]])
