"""From a config to the galaxies of one cell: catalogue, split, task labels, K cut, image checks."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import lru_cache
from pathlib import Path

import numpy as np
import pandas as pd

from benchmark.arrays import Array, Ints, Mask
from benchmark.data.catalogue import Catalogue, check_ids, find_catalogue, read_catalogue
from benchmark.data.classes import check_classes
from benchmark.data.copies import copy_sets
from benchmark.data.features import with_features
from benchmark.data.fingerprints import from_hex
from benchmark.data.given_split import given_fold, given_parts, outranked
from benchmark.data.inspection import inspect_images, why_unusable
from benchmark.data.labels import in_natural_order, raw_labels
from benchmark.data.splits import Fold, deal_slots, groups_with_copies, id_hashes, make_folds
from benchmark.errors import UserError, some_of
from benchmark.methods.balancing import Balance
from benchmark.methods.fitting import builds_on_ready_model, feature_patterns
from benchmark.methods.training import Labelled, Training, blinded
from benchmark.models.card import ModelCard
from benchmark.runtime.digests import digest, table_digest
from benchmark.runtime.places import READY_MODEL, data_root
from benchmark.runtime.watching import file_version
from benchmark.workflows.sweep.config import Config
from benchmark.workflows.sweep.task import Answers, needs_labels


@dataclass(frozen=True)
class Dataset:
    """The galaxies that pass every cut, in the order of their ids, with their classes and folds.

    In a numeric task `labels` holds (galaxy, target) numbers, and there are no classes.
    """

    galaxies: Catalogue
    labels: Array
    folds: list[Fold]
    dropped: dict[str, int]  # how many galaxies each cut removed, by its reason
    catalogue_fingerprint: str  # of all ids and raw labels, before any cut
    with_copies: int = 0  # how many galaxies were grouped because their images are copies
    targets: tuple[str, ...] = ()
    votes: pd.DataFrame | None = None
    answer_columns: tuple[str, ...] = ()

    @property
    def classes(self) -> list[str]:
        return [] if self.targets else sorted(map(str, np.unique(self.labels)))

    @property
    def tested(self) -> Mask:
        tested: Mask = np.logical_or.reduce([fold.test for fold in self.folds])
        return tested

    def fingerprint(self) -> str:
        """A hash of the ids, pixels, metrics, classes and parts."""
        parts = [(fold.test + 2 * fold.validation).tolist() for fold in self.folds]
        shared = blinded(replace(self.galaxies, features={}))  # a method's own columns do not set it apart
        return digest(table_digest(shared.table), self.labels.tolist(), parts, *self.targets)

    def summary(self) -> str:
        counts = ", ".join(
            f"{name} {np.sum(self.labels == name):,}" for name in in_natural_order(self.classes)
        )
        if self.targets:
            known = zip(self.targets, np.isfinite(self.labels).sum(axis=0), strict=True)
            counts = some_of((f"{name} {count:,}" for name, count in known), 20)
        dropped = "; ".join(f"{count:,} {reason}" for reason, count in self.dropped.items())
        unseen = [
            name for name in self.classes if any(name not in self.labels[fold.train] for fold in self.folds)
        ]
        return (
            f"{len(self.labels):,} galaxies: {counts}."
            + (f" Dropped {dropped}." if dropped else "")
            + (f" Copies of images keep {self.with_copies:,} rows in groups." if self.with_copies else "")
            + (
                f" Too few to be in every training set, so given probability 0: {some_of(unseen)}."
                if unseen
                else ""
            )
        )

    def trainings(self, config: Config) -> Iterator[Training]:
        """What the method may learn from, for each fold."""
        everyone, options = Labelled(blinded(self.galaxies), self.labels, self.votes), dict(config["balance"])
        balance = Balance(**{"strategy": options.pop("name"), **options})
        for fold in self.folds:
            train, validation = everyone.take(fold.train), everyone.take(fold.validation)
            if limit := config["max_train"]:
                # Validation labels cost as much as training labels, so they shrink in step.
                count = round(limit * len(validation.labels) / len(train.labels))
                validation = validation.take(_first_by_hash(validation, count, config))
                train = train.withholding(~_first_by_hash(train, limit, config))
            self._check_learnable(train)
            yield Training(train, validation, balance, config["seed"], self.targets, self.answer_columns)

    def _check_learnable(self, train: Labelled) -> None:
        if self.targets:
            if len(scarce := np.array(self.targets)[pd.DataFrame(train.labels).nunique() < 2]):
                raise UserError(
                    f"The training rows hold fewer than two different values of {some_of(scarce)}. "
                    f"Leave that out of task.columns, or add values to the {self.summary()}"
                )
        elif len(set(train.labels) - {""}) < 2:
            raise UserError(
                f"The training rows hold fewer than two classes. Add labels to the {self.summary()}"
            )


def prepare(config: Config) -> Dataset:
    """Read, split and cut the data set that the config names."""
    _check_numbers(config)
    settings, task, k_min = config["dataset"], config["task"]["name"], config["k_min"]
    labelled = needs_labels(config["task"])
    catalogue, slots, whole = _dealt_catalogue(settings, config["split"]["seed"], labelled)
    answers = Answers.of(catalogue, config)
    if patterns := feature_patterns(config["method"]):
        catalogue = with_features(catalogue, patterns, answers.columns)
    table = catalogue.table
    cuts = _Cuts(catalogue, answers.labels, slots)

    if labelled:
        cuts.drop(table["label"].isna(), "without a label")
        outside = cuts.galaxies.table["label"][cuts.labels.isna()]
        cuts.drop(cuts.labels.isna(), f"outside {task} ({some_of(outside.value_counts().index, 4)})")
        check_classes(cuts.labels, catalogue.origin)
    else:
        cuts.drop(cuts.labels.isna(), f"without a usable value of {some_of(answers.columns, 3)}")
    if k_min > 0:
        if "K" not in table:
            raise UserError(
                f"{catalogue.origin} has no K. Add a K column, or petro_r50 and seeing, or set k_min=0."
            )
        cuts.drop(cuts.galaxies.table["K"].isna(), "without K")
        cuts.drop(cuts.galaxies.table["K"] < k_min, f"with K < {k_min}")
    if catalogue.images is not None:
        cuts.galaxies = inspect_images(cuts.galaxies, _names(settings["bands"]))
        _drop_bad_images(cuts, settings["skip_unreadable"])
        usable = (table["label"].notna() | answers.labels.notna()).to_numpy()
        _keep_copies_together(cuts, catalogue.take(usable), config["split"]["seed"])

    folds = _folds(cuts, config["split"])
    if cuts.galaxies.kind and (config["unseen_only"] or builds_on_ready_model(config["method"])):
        folds = _without_ready_galaxies(cuts, folds)
    folds = [fold for fold in folds if fold.test.any()]
    dataset = Dataset(cuts.galaxies, cuts.labels.to_numpy(str), folds, cuts.dropped, whole, cuts.with_copies)
    dataset = _with_answers(dataset, answers)
    if not folds:
        raise UserError(
            f"No galaxy is left to test on. Use split=cv, or add galaxies to the {dataset.summary()}"
        )
    return dataset


def labelled_catalogue(settings: Config) -> Catalogue:
    """Every galaxy of a data set that has a label."""
    catalogue = _dealt_catalogue(settings, 0, True)[0]
    return catalogue.take(catalogue.table["label"].notna().to_numpy())


def _with_answers(dataset: Dataset, answers: Answers) -> Dataset:
    ids = dataset.galaxies.table["id"]
    if answers.numbers is not None:
        dataset = replace(dataset, labels=answers.numbers.loc[ids].to_numpy(), targets=tuple(answers.numbers))
    votes = None if answers.votes is None else answers.votes.loc[ids].reset_index(drop=True)
    return replace(dataset, votes=votes, answer_columns=answers.columns)


def _dealt_catalogue(settings: Config, seed: int, labelled: bool) -> tuple[Catalogue, Ints, str]:
    """The catalogue in the order of its ids, each galaxy's slot, and a hash of the ids and raw labels."""
    path = _catalogue_path(settings).expanduser().absolute()
    # A sweep's cells read a table once. Nothing tells when a folder of images has changed.
    version = file_version(path) if path.is_file() else object()
    return _read_and_deal(path, version, json.dumps(settings), seed, labelled)


@lru_cache(maxsize=1)
def _read_and_deal(
    path: Path, _version: object, as_json: str, seed: int, labelled: bool
) -> tuple[Catalogue, Ints, str]:
    settings = json.loads(as_json)
    catalogue = read_catalogue(
        path,
        columns={ours: str(theirs) for ours, theirs in settings["columns"].items() if theirs is not None},
        band_names=_names(settings["band_names"]),
        stamp_size=settings["stamp_size"],
    )
    check_ids(catalogue)
    catalogue = replace(catalogue, table=catalogue.table.assign(label=raw_labels(catalogue, labelled)))
    catalogue = catalogue.take(catalogue.table["id"].argsort().to_numpy())
    table = catalogue.table
    return catalogue, deal_slots(table, seed), digest(table["id"].tolist(), table["label"].tolist())


@dataclass
class _Cuts:
    galaxies: Catalogue
    labels: pd.Series
    slots: Ints
    dropped: dict[str, int] = field(default_factory=dict)
    with_copies: int = 0

    def drop(self, rows: pd.Series, reason: str) -> None:
        kept = ~rows.to_numpy(bool)
        if kept.all():
            return
        self.dropped[reason] = int((~kept).sum())
        if not kept.any():
            reasons = "; ".join(f"{count:,} {why}" for why, count in self.dropped.items())
            raise UserError(
                f"No galaxy is left of {self.galaxies.origin}: {reasons}. Relax k_min or the task."
            )
        self.galaxies, self.slots = self.galaxies.take(kept), self.slots[kept]
        self.labels = self.labels[kept].reset_index(drop=True)


def _folds(cuts: _Cuts, split: Config) -> list[Fold]:
    if split["name"] != "given":
        return make_folds(cuts.slots, split["name"] == "cv")
    by_id = given_parts(cuts.galaxies, split["column"]).set_axis(cuts.galaxies.table["id"])

    def parts() -> pd.Series:
        return cuts.galaxies.table["id"].map(by_id)

    cuts.drop(parts().isna(), "in no part of the given split")
    cuts.drop(outranked(cuts.galaxies.table, parts()), "whose group or copy is held out in the given split")
    return [given_fold(parts(), cuts.slots)]


def _without_ready_galaxies(cuts: _Cuts, folds: list[Fold]) -> list[Fold]:
    """Those that the ready model saw may be learned from, but no score counts them."""
    known = ModelCard.read(READY_MODEL).seen
    assert known is not None
    seen = known.has_images(from_hex(cuts.galaxies.table["pixel_hash"]))
    if count := int(np.sum(seen & np.logical_or.reduce([fold.test for fold in folds]))):
        cuts.dropped["from the test, as the ready model saw them"] = count
    return [Fold(fold.train, fold.validation & ~seen, fold.test & ~seen) for fold in folds]


def _drop_bad_images(cuts: _Cuts, skip_unreadable: bool) -> None:
    galaxies = cuts.galaxies
    assert galaxies.images is not None
    unusable = galaxies.table["pixel_hash"].isna()
    if unusable.any() and (unusable.all() or not skip_unreadable):
        rows = np.flatnonzero(unusable)
        causes = [
            f"{galaxies.table['id'][row]}: {why_unusable(galaxies.images[row], galaxies.kind)}"
            for row in rows[:3]
        ]
        raise UserError(
            f"{len(rows):,} of {len(galaxies):,} images cannot be used ({'; '.join(causes)}). "
            "Fix them, or drop them with dataset.skip_unreadable=true."
        )
    cuts.drop(unusable, f"with unreadable images ({some_of(galaxies.table['id'][unusable], 3)})")


def _keep_copies_together(cuts: _Cuts, labelled: Catalogue, seed: int) -> None:
    """Make a group of each set of copies, and deal those groups afresh. No other galaxy moves."""
    table = cuts.galaxies.table
    if (linked := _linked_by_copies(table)).empty:
        return
    if len(labelled) > len(table):  # the cuts must not change a galaxy's part
        found = inspect_images(labelled).table.set_index("id")
        found.update(table.set_index("id")["pixel_hash"])
        linked = _linked_by_copies(found.dropna(subset="pixel_hash").reset_index())
    rows = pd.Index(linked["id"]).get_indexer(table["id"])
    cuts.slots = np.where(rows >= 0, deal_slots(linked, seed)[rows], cuts.slots)
    groups = table["id"].map(linked.set_index("id")["group"])
    table = table.assign(group=groups.fillna(table["group"]) if "group" in table else groups)
    cuts.galaxies, cuts.with_copies = replace(cuts.galaxies, table=table), int(np.sum(rows >= 0))


def _linked_by_copies(table: pd.DataFrame) -> pd.DataFrame:
    """The rows that copies link across groups, with their new `group`."""
    sets = copy_sets(from_hex(table["pixel_hash"]))
    if np.bincount(sets).max() > len(sets) / 2:  # not one galaxy, but many that were drawn on one sky
        _, first, numbers = np.unique(table["pixel_hash"], return_index=True, return_inverse=True)
        sets = first[numbers]
    if (sets == np.arange(len(sets))).all():
        return table[:0]
    return table.assign(group=groups_with_copies(table, sets)).dropna(subset="group")


def _catalogue_path(settings: Config) -> Path:
    if simulation := settings.get("simulation"):
        from benchmark.data.simulator import simulated_catalogue

        return simulated_catalogue(**simulation)
    if settings["path"] is not None:
        return Path(str(settings["path"]))
    name = settings["name"]
    if path := find_catalogue(data_root() / name):
        return path
    raise UserError(
        f"{data_root()} has no data set '{name}'. Run 'morphbench fetch {name}', or set MORPHBENCH_DATA."
    )


def _first_by_hash(part: Labelled, count: int, config: Config) -> Mask:
    """`count` random rows, one of each class first. A smaller count gives a subset of a larger one."""
    hashes = id_hashes("labels:" + part.galaxies.table["id"], config["seed"])
    by_hash = np.argsort(hashes)
    classes = part.labels[by_hash] if part.labels.ndim == 1 else np.zeros(len(hashes))
    order = by_hash[np.argsort(pd.Series(classes).duplicated(), kind="stable")]
    chosen: Mask = np.argsort(order) < count
    return chosen


def _names(value: object) -> list[str] | None:
    return None if value is None else [str(name) for name in (value if isinstance(value, list) else [value])]


def _check_numbers(config: Config) -> None:
    wanted = {
        "k_min": (config["k_min"], int | float),
        "seed": (config["seed"], int),
        "split.seed": (config["split"]["seed"], int),
        "max_train": (config["max_train"] or 0, int),
        "dataset.stamp_size": (config["dataset"]["stamp_size"] or 0, int),
    }
    for key, (value, kind) in wanted.items():
        if not isinstance(value, kind) or not 0 <= value < 2**32:
            raise UserError(
                f"{key}={value} is not valid. Give a {'whole ' if kind is int else ''}number, 0 or more."
            )
