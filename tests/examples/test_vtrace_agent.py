"""The parts of the StarCraft example's learner, each against its definition."""

import itertools
import math
from importlib import import_module

import click
import numpy as np
import pytest

from smtl_extractors.sc2.simulation import world as w
from smtl_extractors.sc2.simulation.pixels import pixel_map
from smtl_extractors.sc2.simulation.scenario import sample
from tests.support import ROOT, needs


@pytest.fixture(autouse=True)
def example(monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "examples" / "starcraft")


@pytest.fixture
def torch():
    (torch := needs("torch")).manual_seed(0)
    return torch


@pytest.mark.parametrize(("rho_bar", "c_bar"), [(1, 1), (2, 0.7), (math.inf, math.inf)])
def test_the_targets_are_the_sum_that_defines_them(rho_bar, c_bar):
    rng, steps = np.random.default_rng(0), 9
    rewards, values = rng.normal(size=(steps, 20)), rng.normal(size=(steps + 1, 20))
    discounts, ratios = 0.9 * (rng.random((steps, 20)) > 0.2), rng.lognormal(size=(steps, 20))
    rho, c = ratios.clip(max=rho_bar), ratios.clip(max=c_bar)

    def target(s):  # equation 1 of Espeholt and others
        return values[s] + sum(
            discounts[s:t].prod(axis=0)
            * c[s:t].prod(axis=0)
            * rho[t]
            * (rewards[t] + discounts[t] * values[t + 1] - values[t])
            for t in range(s, steps)
        )

    found = import_module("vtrace").vtrace(rewards, discounts, values, ratios, rho_bar, c_bar)
    for s, (targets, advantages) in enumerate(zip(*found, strict=True)):
        assert targets == pytest.approx(target(s))
        q = rewards[s] + discounts[s] * target(s + 1)
        assert advantages == pytest.approx(rho[s] * (q - values[s]))


def test_on_policy_the_targets_are_the_returns_and_stop_where_an_episode_ends():
    rewards, discounts = np.array([1.0, 2, 4, 8]), np.array([0.5, 0, 0.5, 0.5])
    values = np.array([7.0, -3, 5, 9, 32])
    targets, _ = import_module("vtrace").vtrace(rewards, discounts, values, np.ones(4))
    assert targets.tolist() == [2, 2, 16, 24]


def test_the_factored_policy_is_a_distribution_over_the_actions_that_differ(torch):
    """With two types present, there are 55 × 55 of them."""
    one = [(w.NO_OP, 0, 0), *((w.TARGET, 0, target) for target in range(6))]
    one += itertools.product((w.MOVE_GRID, w.ATTACK_MOVE), range(24), [0])
    actions = torch.tensor([[a, one[0], b, one[0]] for a in one for b in one])
    heads = [torch.randn(1, 4, size).log_softmax(2) for size in w.ACTION_SIZES]
    parts = (*heads, torch.tensor([[True, False, True, False]]))
    policy = import_module("fullyconv").Policy(*(p.repeat_interleave(55 * 55, 0) for p in parts))
    logs = policy.log_probability(actions)
    assert logs.exp().sum().item() == pytest.approx(1)
    entropy = -(logs.exp() * logs).sum().item()
    assert policy.entropy()[0].item() == pytest.approx(entropy, rel=1e-5)
    drawn = policy.sample()
    assert -policy.log_probability(drawn).mean().item() == pytest.approx(entropy, abs=0.15)
    assert (drawn[:, [1, 3], 0] == w.NO_OP).all()


def test_the_network_commands_the_types_that_are_on_the_map(torch):
    battles = sample(np.random.default_rng(seed) for seed in range(8))
    policy, values = import_module("fullyconv").FullyConv()(torch.from_numpy(pixel_map(battles)))
    assert policy.present.tolist() == np.eye(4, dtype=bool)[battles.units["type"][:, 0]].tolist()
    sizes = [head.shape[2] for head in (policy.orders, policy.cells, policy.targets)]
    assert (tuple(sizes), values.shape) == (w.ACTION_SIZES, (8,))


def test_actors_go_on_across_unrolls_and_begin_anew(torch):
    network = import_module("fullyconv").FullyConv()
    unrolls = import_module("actors").unrolls(network, 4, 15, np.random.default_rng(0))
    first, second = next(unrolls), next(unrolls)
    assert first.maps[-1].equal(second.maps[0])
    policy, _ = network(second.maps[:-1].flatten(0, 1))
    again = policy.log_probability(second.actions.flatten(0, 1))
    assert again.allclose(second.log_probabilities.flatten(), atol=1e-4)
    ends = second.outcomes != w.RUNNING
    assert ends.any()
    own = second.maps[1:][ends][..., : w.COMMANDED]  # a full army, at the near end of the map
    assert own[:, :3].sum(dim=(1, 2, 3)).tolist() == pytest.approx([1] * len(own))


def test_other_files_are_refused_as_weights(torch, tmp_path):
    path = tmp_path / "other.pt"
    for write in (
        lambda: path.write_bytes(b""),
        lambda: path.write_text("episode,step\n"),
        lambda: torch.save([1], path),
        lambda: torch.save(torch.nn.Linear(1, 1), path),
        lambda: torch.save(torch.nn.Linear(1, 1).state_dict(), path),
    ):
        write()
        with pytest.raises(click.BadParameter, match="did not save"):
            import_module("train").loaded(path)
