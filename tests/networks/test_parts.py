import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import softmax

from benchmark.errors import UserError
from benchmark.networks.augmentation import Augmentation, mirrored
from benchmark.networks.calibration import fit_temperature
from benchmark.networks.googlenet import GoogLeNet
from benchmark.networks.hardware import repeatable
from benchmark.networks.morphnet import MorphNet
from benchmark.networks.muon import orthogonalise
from benchmark.networks.recipe import Recipe


@given(st.sampled_from([(8, 72), (48, 216), (64, 16)]), st.sampled_from([1e-6, 1, 1e4]))
def test_muon_keeps_a_gradients_directions_and_evens_their_sizes(shape, scale):
    with repeatable():
        gradient = scale * torch.randn(shape)
    left, _, right = torch.linalg.svd(gradient, full_matrices=False)
    in_own_basis = left.T @ orthogonalise(gradient) @ right.T
    sizes = in_own_basis.diagonal()
    assert sizes.min() > 0.6 and sizes.max() < 1.25
    assert (in_own_basis - sizes.diag()).abs().max() < 1e-3


def test_muon_leaves_a_zero_gradient_zero():
    assert not orthogonalise(torch.zeros(4, 9)).any()


def test_augmentation_without_jitter_draws_just_the_mirrorings_of_prediction():
    with repeatable():
        view = 255 * torch.rand(1, 2, 20, 20)
        drawn = Augmentation(0, 0, 0, 0, 0)(view.expand(40, -1, -1, -1), 16)
    matches = (drawn[:, None] - torch.cat(mirrored(view, 16, 4))).abs().amax(dim=(2, 3, 4)) < 1e-3
    assert (matches.sum(dim=1) == 1).all() and matches.any(dim=0).all()


def test_the_temperature_is_recovered_and_follows_the_weights():
    random = np.random.default_rng(0)
    logits = random.normal(0, 2, (6000, 3))
    labels = random.multinomial(1, softmax(logits, axis=1)).argmax(axis=1)
    first = np.arange(6000) < 3000
    logits[first] *= 3
    assert fit_temperature(logits, labels, 1.0 * first) == pytest.approx(3, rel=0.1)
    assert fit_temperature(logits, labels, 1.0 * ~first) == pytest.approx(1, rel=0.1)


@pytest.mark.parametrize("count", [0, 1, 4, 100])
def test_few_or_perfectly_separated_rows_leave_the_temperature_moderate(count):
    labels = np.arange(count) % 2
    assert 0.4 < fit_temperature(3 * np.eye(2)[labels], labels, np.ones(count)) < 1.001


def test_work_grows_with_the_rows_but_slowly_at_the_extremes():
    rows = (50, 800, 11_520, 320_000)
    assert [Recipe(20).epoch_count(count) for count in rows] == [80, 20, 20, 5]
    assert {Recipe(20, adapt=False).epoch_count(count) for count in rows} == {20}


@pytest.mark.parametrize(
    "settings",
    [{"epochs": 0}, {"epochs": "many"}, {"batch_size": 1}, {"max_seconds": -1}, {"filter_rate": -1}],
)
def test_an_impossible_recipe_is_refused_by_name(settings):
    with pytest.raises(UserError, match=next(iter(settings))):
        Recipe(**{"epochs": 1} | settings)


@pytest.mark.parametrize("architecture", [GoogLeNet(32), MorphNet(32)], ids=["googlenet", "morphnet"])
def test_streamlining_drops_batch_normalisation_and_keeps_the_function(architecture):
    with repeatable(), torch.no_grad():
        module, pictures = architecture.build(2, 3), torch.randn(8, 2, 32, 32)
        for layer in module.modules():
            if isinstance(layer, torch.nn.BatchNorm2d):
                layer.momentum = 1.0
        module(pictures)  # learns the statistics
        before = module.eval()(pictures)
        architecture.streamline(module)
        torch.testing.assert_close(module(pictures), before, atol=1e-4, rtol=0)
    assert before.std(dim=0).min() > 0.01
    assert not any(isinstance(layer, torch.nn.BatchNorm2d) for layer in module.modules())
