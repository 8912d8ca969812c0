"""`measure`, `classify` and `load_model` on objects give what they give on files."""

import copy
import subprocess
import sys

import numpy as np
import pandas as pd
import PIL.Image
import pytest
from astropy.io import fits
from astropy.nddata import CCDData, NDData
from astropy.table import Table

import benchmark
from benchmark.data.simulator import observe

CUBES = np.array([observe(name, 65, np.random.default_rng(n))[0] for n, name in enumerate(["Er", "Sc"] * 4)])
P = ["p_elliptical", "p_spiral"]


@pytest.fixture(scope="module")
def models():
    cells = benchmark.run("-m", "budget=tiny", "task=two_class", "method=morphnet,ensemble,cymorph_dt")
    return [benchmark.load_model(run_id) for run_id in cells["run_id"]]


@pytest.fixture
def pictures(galaxies):
    return np.array([np.asarray(PIL.Image.open(path)) for path in galaxies["image"][:7]])


def from_file(path, **options):
    table = pd.read_parquet(benchmark.measure(path, path.with_suffix(".parquet"), **options))
    return table.drop(columns="id")


@pytest.mark.parametrize(
    "form",
    [
        np.asarray,
        lambda plane: plane.astype(">f8"),
        np.asfortranarray,
        np.ma.asarray,
        lambda plane: [plane],
        fits.PrimaryHDU,
        lambda plane: fits.HDUList([fits.PrimaryHDU(), fits.ImageHDU(plane)]),
        NDData,
        lambda plane: CCDData(plane, unit="adu"),
        lambda plane: pd.DataFrame({"image": [plane]}),
        lambda plane: Table({"id": ["a"], "image": [plane]}),
    ],
)
def test_an_image_in_memory_is_measured_as_its_file_and_left_alone(form, tmp_path):
    plane = CUBES[1, 1].copy()
    plane[3, 5] = np.nan
    fits.writeto(tmp_path / "stamp.fits", plane)
    before, extras = plane.copy(), ["sizes", "classic", "structure"]
    measured = benchmark.measure(form(plane), extras=extras).drop(columns="id")
    pd.testing.assert_frame_equal(
        measured, from_file(tmp_path / "stamp.fits", extras=extras), check_exact=True
    )
    np.testing.assert_array_equal(plane, before)


def test_a_stack_is_many_galaxies_unless_its_planes_are_named(tmp_path):
    singly = pd.concat(map(benchmark.measure, CUBES[:, 1]), ignore_index=True).assign(id=list("01234567"))
    for stack in (CUBES[:, 1], CUBES, list(CUBES), iter(CUBES), np.moveaxis(CUBES, 1, 3)):
        pd.testing.assert_frame_equal(benchmark.measure(stack), singly)
    assert benchmark.measure(CUBES[:3, 1]).equals(singly[:3])
    assert benchmark.measure(CUBES[0], band_names=["g", "r", "i"]).equals(singly[:1])


def test_a_mask_may_be_an_array(tmp_path):
    mask = np.zeros((65, 65), np.uint8)
    mask[30:40, 36:40] = 1
    fits.writeto(tmp_path / "mask.fits", mask)
    masked = benchmark.measure(CUBES[1, 1], mask=mask > 0)
    assert masked.equals(benchmark.measure(CUBES[1, 1], mask=tmp_path / "mask.fits"))
    assert not masked.equals(benchmark.measure(CUBES[1, 1]))


@pytest.mark.parametrize(
    "given", [5, None, {"a": CUBES[0]}, [], [CUBES[0], "a.fits"], np.zeros(9), CUBES[:0]]
)
def test_what_holds_no_galaxies_is_refused(given):
    with pytest.raises(benchmark.UserError):
        benchmark.measure(given)


def test_pictures_and_tables_are_classified_as_their_files(models, galaxies, pictures, simulated, tmp_path):
    table = galaxies[:7]
    for model in models:
        output = benchmark.classify(simulated, model.card.run_id, tmp_path / "classes.parquet")
        expected = pd.read_parquet(output)[:7]
        for given in (table, Table.from_pandas(table), table.assign(image=list(pictures))):
            before = copy.deepcopy(given)
            pd.testing.assert_frame_equal(benchmark.classify(given, model), expected, atol=1e-6)
            assert repr(given) == repr(before)
        for given in (pictures, list(pictures), map(PIL.Image.fromarray, pictures)):
            np.testing.assert_allclose(model.predict(given)[P], expected[P], atol=1e-6)
        np.testing.assert_allclose(model.predict(pictures[0])[P], expected[P][:1], atol=1e-6)


def test_flux_is_refused_by_a_model_of_pictures(models, pictures):
    with pytest.raises(benchmark.UserError, match="trained on JPEG/PNG"):
        models[0].predict(pictures / 255)


def test_embeddings_are_features_or_a_networks_last_layer(models, galaxies, pictures):
    network, ensemble, tree = (model.embed(pictures) for model in models)
    np.testing.assert_array_equal(tree, benchmark.measure(pictures)[models[2].card.feature_names])
    assert ensemble.shape == (7, network.shape[1] + len(models[1].card.feature_names))
    assert len(np.unique(network, axis=0)) == 7
    holed = models[0].embed([galaxies["image"][0], "gone.png"])
    np.testing.assert_allclose(holed, [network[0], network[0] * np.nan], atol=1e-5)


def test_a_picture_is_decoded_once_for_all_models(models, galaxies, tmp_path, monkeypatch):
    PIL.Image.open(galaxies["image"][0]).resize((300, 300)).save(tmp_path / "large.jpg")
    opened, open_picture = [], PIL.Image.open
    monkeypatch.setattr(PIL.Image, "open", lambda *a, **k: opened.append(a) or open_picture(*a, **k))
    for path, asked in [(tmp_path / "large.jpg", model) for model in models[::2]] + [
        (galaxies["image"][1], models)
    ]:
        opened.clear()
        assert len(benchmark.classify(path, asked)) == len(opened) == 1


def test_the_key_of_a_surveys_pieces_needs_no_torch():
    script = (
        "import sys; from benchmark.workflows.apply import pieces; pieces.code_digest(pieces._Job)\n"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_stored_network_needs_no_library_of_training(models, galaxies, tmp_path):
    script = (
        "import sys, benchmark; benchmark.classify(*sys.argv[1:])\n"
        "assert not {'torch', 'sklearn', 'skops', 'mlflow', 'hydra', 'astropy'} & set(sys.modules)"
    )
    folder = benchmark.export(models[0].card.run_id, tmp_path / "model")
    subprocess.run(
        [sys.executable, "-c", script, galaxies["image"][0], folder, tmp_path / "c.csv"], check=True
    )
