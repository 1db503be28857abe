"""SOAP, against torch's AdamW and against what it is for."""

import copy

import pytest
import torch

from chaoszoo.train.soap import Soap


def descend(optimiser, loss, steps):
    for _ in range(steps):
        optimiser.zero_grad()
        loss().backward()
        optimiser.step()


def test_on_a_single_number_it_is_adamw():
    ends = []
    for kind in (Soap, torch.optim.AdamW):
        number = torch.nn.Parameter(torch.tensor(3.0))
        descend(kind([number], lr=0.1, betas=(0.9, 0.99), weight_decay=0.05), lambda x=number: (x - 1) ** 4, 50)
        ends.append(number.item())
    assert ends[0] == pytest.approx(ends[1], abs=1e-4)


@pytest.mark.parametrize("seed", range(3))
def test_it_beats_adamw_at_a_regression_on_correlated_inputs(seed):
    torch.manual_seed(seed)
    mixing = torch.logspace(0, -2, 12)[:, None] * torch.linalg.qr(torch.randn(12, 12)).Q
    wanted = torch.randn(12, 6)

    def error_left(kind):
        weights = torch.nn.Parameter(torch.zeros(12, 6))
        optimiser = kind([weights], lr=0.1, weight_decay=0)
        schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, 400)
        for _ in range(400):
            descend(optimiser, lambda: (torch.randn(8, 12) @ mixing @ (weights - wanted)).square().mean(), 1)
            schedule.step()
        return (weights - wanted).square().mean()

    assert error_left(Soap) < error_left(torch.optim.AdamW) * 0.75


def test_it_goes_on_from_its_state_dict_with_any_shapes_and_leaves_unused_parameters_alone():
    torch.manual_seed(0)
    network = torch.nn.Sequential(torch.nn.Conv2d(2, 3, 3), torch.nn.Flatten(), torch.nn.Linear(3, 3))
    network.unused = torch.nn.Parameter(torch.ones(3))
    inputs, optimiser = torch.randn(5, 2, 3, 3), Soap(network.parameters(), weight_decay=0.1)
    descend(optimiser, lambda: network(inputs).square().mean(), 7)

    twin = copy.deepcopy(network)
    twins_optimiser = Soap(twin.parameters())
    twins_optimiser.load_state_dict(copy.deepcopy(optimiser.state_dict()))
    descend(optimiser, lambda: network(inputs).square().mean(), 20)
    descend(twins_optimiser, lambda: twin(inputs).square().mean(), 20)
    assert all(map(torch.equal, network.parameters(), twin.parameters()))
    assert network.unused.tolist() == [1, 1, 1]
