"""Train the ready model as `experiments/ready_model.yaml` says, and store it."""

import platform
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from hydra.utils import instantiate
from sklearn.metrics import confusion_matrix

from benchmark import __version__
from benchmark.data.measurements import measure_galaxies
from benchmark.imaging.stars import WEIGHTS
from benchmark.methods.any_image import AnyImage
from benchmark.methods.method import Method
from benchmark.models.card import ModelCard
from benchmark.models.likeness import Likeness
from benchmark.models.model import write_model
from benchmark.models.ready_network import ReadyNetwork
from benchmark.models.seen import Seen
from benchmark.networks.heads import CLASS_NAMES, CLASSES, T_TYPE
from benchmark.runtime.digests import digest
from benchmark.runtime.outputs import new_folder
from benchmark.workflows.pretrain.lessons import Lessons
from benchmark.workflows.pretrain.renderings import Renderings
from benchmark.workflows.pretrain.star_finder import fit_star_finder
from benchmark.workflows.pretrain.teaching import trained_graph
from benchmark.workflows.sweep.config import Config, compose_config

_DECIDED_SHARE = 0.48  # of Galaxy Zoo 2's galaxies, those that have one of the five classes


def pretrain(output: Path | str, overrides: Sequence[str] = ()) -> Path:
    """Write a model folder like the ready model's. It needs the data sets gz2_five, gz2_votes and efigi."""
    config = compose_config(overrides, "ready_model")
    parts = instantiate(config, _convert_="all")
    with new_folder(Path(output)) as draft:
        lessons = Lessons.gather()
        trained = np.flatnonzero(~lessons.held_out)
        some = np.random.default_rng(0).permutation(trained)[: config["stars"]["galaxies"]]
        np.savez(
            draft / WEIGHTS.name, *fit_star_finder(lessons.galaxies.take(some), config["stars"]["simulated"])
        )
        renderings = Renderings(parts["view"], config["renderings"])
        settings = (parts[name] for name in ("architecture", "recipe", "symmetries", "seed"))
        graph = trained_graph(lessons, renderings, *settings)
        _store(draft, graph, parts["view"], lessons, config)
    return Path(output)


def _store(folder: Path, graph: bytes, view: AnyImage, lessons: Lessons, config: Config) -> None:
    """Calibrate the trained network on the validation galaxies, and write it with its card."""
    galaxies, held_out = lessons.galaxies, lessons.held_out
    views, labels = measure_galaxies(view, galaxies.take(held_out)), lessons.labels[held_out]
    shares = np.nan_to_num(labels[:, CLASSES])
    voted, decided = galaxies.table["source"][held_out].to_numpy() != "efigi", shares.max(axis=1) == 1
    weights = voted * np.where(decided, _DECIDED_SHARE, 1 - _DECIDED_SHARE)
    weights *= voted.sum() / np.where(decided, np.sum(voted & decided), np.sum(voted & ~decided)).clip(1)
    offsets = np.array([config["offsets"].get(name, 0.0) for name in CLASS_NAMES])
    network = ReadyNetwork.calibrated(
        graph, offsets, views, shares.argmax(axis=1), weights, labels[:, T_TYPE]
    )
    method = Method(view, network)  # type: ignore[arg-type]
    assert galaxies.kind is not None
    method.classes_, method.bands_, method.columns_ = CLASS_NAMES, list(galaxies.kind.bands), []
    truth, said = (each[voted & decided].argmax(axis=1) for each in (shares, network.predict_proba(views)))
    card = ModelCard(
        run_id=f"ready-{digest(graph)[:8]}",
        dataset="gz2_five, gz2_votes, efigi",
        classes=CLASS_NAMES,
        targets=["t_type"],
        feature_names=[],
        method={"name": "ready", **config},
        versions={"morphbench": __version__, "python": platform.python_version()},
        folds=1,
        k_min=0,
        lowest_k=None,
        kind=galaxies.kind,
        band_names=None,
        stamp_size=None,
        familiar=None,
        appearance_side=view.min_side,
        confusion=confusion_matrix(truth, said, labels=range(len(CLASS_NAMES))).tolist(),
        probed=True,
        seen=Seen.of(galaxies, method),
        likeness=Likeness.of_fit(method, galaxies, ~held_out, held_out, most=4000, share=0.05),
    )
    write_model(folder, card, [method])
