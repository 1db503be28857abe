"""Networks as users write them."""

import os

import torch
from torch import nn


class Everything(nn.Module):
    """A convolution, attention, batch norm, dropout, a lazy layer, an infinite buffer and an unused parameter."""

    def __init__(self, game):
        super().__init__()
        rows, columns, planes = game.observation_shape
        self.convolution, self.norm = nn.Conv2d(planes, 8, 3, padding=1), nn.BatchNorm2d(8)
        self.attention = nn.MultiheadAttention(8, 2, dropout=0.1, batch_first=True)
        self.register_buffer("causal", torch.full((rows * columns,) * 2, -torch.inf).triu(1))
        self.head = nn.Sequential(nn.Flatten(), nn.Dropout(0.2), nn.LazyLinear(game.num_actions + 1))
        self.unused, self.frozen = nn.Linear(2, 2), nn.Parameter(torch.ones(()), requires_grad=False)

    def forward(self, observations, masks):
        assert (observations.dtype, masks.dtype) == (torch.float32, torch.bool)
        tokens = self.norm(self.convolution(observations.permute(0, 3, 1, 2))).relu().flatten(2).mT
        outputs = self.head(tokens + self.attention(tokens, tokens, tokens, attn_mask=self.causal)[0])
        return outputs[:, 1:].masked_fill(~masks, -torch.inf), self.frozen * outputs[:, 0].tanh()


class Linear(nn.Module):
    def __init__(self, game):
        super().__init__()
        self.layer = nn.Linear(torch.Size(game.observation_shape).numel(), game.num_actions + 1)

    def forward(self, observations, masks):
        outputs = self.layer(observations.flatten(1))
        return outputs[:, 1:], outputs[:, 0].tanh()


class Unseeded(Linear):
    def __init__(self, game):
        super().__init__(game)
        nn.init.constant_(self.layer.bias, os.getpid() % 1000 / 1000)


class Frozen(Linear):
    def __init__(self, game):
        super().__init__(game)
        self.requires_grad_(False)


class ColumnValue(Linear):
    def forward(self, observations, masks):
        logits, value = super().forward(observations, masks)
        return logits, value[:, None]


class LogitsAlone(Linear):
    def forward(self, observations, masks):
        return super().forward(observations, masks)[0]


class Greedy(Linear):
    """It asks for a petabyte once it has learnt for a while."""

    calls = 0

    def forward(self, observations, masks):
        self.calls += self.training
        torch.empty(2**48 if self.calls > 10 else 0)
        return super().forward(observations, masks)
