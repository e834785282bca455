"""The paper's network: convolutions over the pixel map, a value head and three action heads."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn

from smtl_extractors.sc2.simulation import pixels
from smtl_extractors.sc2.simulation import world as w

FILTERS = 16
HIDDEN = 128


@dataclass(frozen=True)
class Policy:
    """Log-probabilities by [state, commanded type, choice], and which of those types are there.

    An action's probability is the product, over those types, of that of the order and that of
    the one argument which the order takes.
    """

    orders: Tensor
    cells: Tensor
    targets: Tensor
    present: Tensor

    def sample(self) -> Tensor:
        """Actions by [state, commanded type, (order, cell, target)]. Absent types get a NoOp."""
        choices = [
            torch.multinomial(head.exp().flatten(0, 1), 1).view_as(self.present)
            for head in (self.orders, self.cells, self.targets)
        ]
        choices[0] = choices[0].where(self.present, w.NO_OP)
        return torch.stack(choices, dim=2)

    def log_probability(self, actions: Tensor) -> Tensor:
        """Of each state's action."""
        order, cell, target = (
            head.gather(2, actions[..., [part]]).squeeze(2)
            for part, head in enumerate((self.orders, self.cells, self.targets))
        )
        return self._joint(order, cell, target, nn.functional.one_hot(actions[..., 0], 4))

    def entropy(self) -> Tensor:
        """Of each state's distribution over the actions that differ in effect."""
        order, cell, target = (
            -(head.exp() * head).sum(dim=2) for head in (self.orders, self.cells, self.targets)
        )
        return self._joint(order, cell, target, self.orders.exp())

    def _joint(self, order: Tensor, cell: Tensor, target: Tensor, shares: Tensor) -> Tensor:
        moves = shares[..., w.MOVE_GRID] + shares[..., w.ATTACK_MOVE]
        return ((order + moves * cell + shares[..., w.TARGET] * target) * self.present).sum(dim=1)


class FullyConv(nn.Module):
    """After Vinyals and others (2017): the convolutions keep the map's resolution, so that the
    choice of a place is itself a convolution. The other heads share a dense layer."""

    def __init__(self) -> None:
        super().__init__()
        rows, columns, channels = pixels.SHAPE
        orders, _, targets = w.ACTION_SIZES
        self.convolutions = nn.Sequential(
            nn.Conv2d(channels, FILTERS, 3, padding="same"),
            nn.ReLU(),
            nn.Conv2d(FILTERS, FILTERS, 3, padding="same"),
            nn.ReLU(),
        )
        self.dense = nn.Sequential(nn.Linear(rows * columns * FILTERS, HIDDEN), nn.ReLU())
        self.value = nn.Linear(HIDDEN, 1)
        self.orders = nn.Linear(HIDDEN, w.COMMANDED * orders)
        self.targets = nn.Linear(HIDDEN, w.COMMANDED * targets)
        stride = w.GRID_CELL // pixels.PIXEL
        self.cells = nn.Conv2d(FILTERS, w.COMMANDED, stride, stride)
        # Most pixels are empty. With no bias to drown them, the few others show from the start.
        for layer in (self.convolutions[0], self.convolutions[2], self.dense[0]):
            nn.init.kaiming_normal_(layer.weight, nonlinearity="relu")
            nn.init.zeros_(layer.bias)
        self.to(memory_format=torch.channels_last)

    def forward(self, maps: Tensor) -> tuple[Policy, Tensor]:
        """The policy and the value, in each of a batch of pixel maps."""
        features = self.convolutions(maps.permute(0, 3, 1, 2))
        hidden = self.dense(features.permute(0, 2, 3, 1).flatten(1))
        heads = self.orders(hidden), self.cells(features), self.targets(hidden)
        policy = Policy(
            *(head.reshape(len(maps), w.COMMANDED, -1).log_softmax(dim=2) for head in heads),
            present=maps.sum(dim=(1, 2))[:, : w.COMMANDED] > 0,
        )
        return policy, self.value(hidden).squeeze(1)
