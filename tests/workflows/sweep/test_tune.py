from contextlib import nullcontext

import PIL.Image
import pytest
from hydra.utils import instantiate
from omegaconf import OmegaConf

from benchmark.cli import main
from benchmark.data.tables.reading import read_table
from benchmark.errors import UserError
from benchmark.workflows.apply.measure import measure
from benchmark.workflows.sweep.cell import run_cell
from benchmark.workflows.sweep.config import compose_config
from benchmark.workflows.sweep.dataset import prepare
from benchmark.workflows.sweep.tune import tune

DATA = ["budget=tiny", "task=two_class"]


@pytest.fixture(scope="module")
def tuned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("tuned")
    assert main(["tune", *DATA, "--per-class", "12", "-o", str(folder)]) == 0
    return folder


def test_the_config_holds_the_best_trials_and_only_training_galaxies_were_seen(tuned):
    representation = instantiate(OmegaConf.load(tuned / "cymorph" / "tuned.yaml"))
    dataset = prepare(compose_config(DATA))
    assert len(representation.seen_ids()) == 24
    assert representation.seen_ids() <= set(dataset.galaxies.table["id"][dataset.folds[0].train])
    search = read_table(tuned / "search.csv").query("panel == 'Concentration'")
    best = search.loc[search["ghs"].idxmax()]
    assert (representation.outer_fraction, representation.inner_fraction) == (
        best.outer_fraction,
        best.inner_fraction,
    )
    assert read_table(tuned / "separation.csv").set_index("metric")["ghs"]["C"] == best.ghs
    assert {path.name for path in tuned.glob("*.png")} == {"search.png", "histograms.png"}


def test_measure_takes_the_tuned_settings(tuned, tmp_path):
    image = prepare(compose_config(DATA)).galaxies.images[0].paths[0]
    paper = read_table(measure(image, tmp_path / "paper.csv"))
    ours = read_table(measure(image, tmp_path / "tuned.csv", settings=tuned / "cymorph" / "tuned.yaml"))
    assert not paper.equals(ours)


def test_run_takes_the_config_but_will_not_test_on_its_galaxies(tuned, capsys):
    command = ["run", "--config-dir", str(tuned), "cymorph=tuned", "method=cymorph_dt", *DATA]
    assert main(command) == 0
    assert main([*command, "split=cv"]) == 1
    assert "tuned" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("override", "remedy"), [("split=cv", "split=holdout"), ("task=three_class", "two_class")]
)
def test_what_cannot_be_tuned_is_refused(tmp_path, override, remedy):
    with pytest.raises(UserError, match=remedy):
        tune([*DATA, override], tmp_path)


def test_run_will_not_test_on_flipped_copies_under_other_ids(tuned, galaxies, as_dataset, tmp_path):
    for row, path in galaxies["image"].items():
        PIL.Image.open(path).transpose(PIL.Image.Transpose.FLIP_LEFT_RIGHT).save(tmp_path / f"{row}.png")
    renamed = galaxies.assign(id="new" + galaxies["id"], image=[f"{row}.png" for row in galaxies.index])
    config = compose_config([*as_dataset(renamed), "split=cv", "method=cymorph_dt"])
    config["method"]["representation"]["tuned_on"] = str(tuned / "cymorph" / "tuned_ids.csv")
    with pytest.raises(UserError, match="tuned on 24 of the test galaxies or their copies"):
        run_cell(config, lambda *_: nullcontext())
