"""A receipt answers only while nothing that decided the cells has changed."""

import shutil
from pathlib import Path

import pytest
from astropy.table import Table

import benchmark
from benchmark.data.images.companions import noise_files
from benchmark.data.tables.reading import read_table
from benchmark.runtime.watching import file_version, versions_of, watching_files
from benchmark.tracking.store import Store
from benchmark.workflows.sweep import receipt


@pytest.fixture
def repeat(galaxies, tmp_path, monkeypatch, request):
    """Run a sweep on a copy of 40 galaxies. Gives the cells, and whether the receipt answered."""
    monkeypatch.setattr(receipt, "_runs_no_other_code", lambda: True)  # these tests are other code
    monkeypatch.setattr(receipt, "_own_files", lambda: [tmp_path / "code.py"])
    (data := tmp_path / "data").mkdir()
    table = galaxies[:40].assign(label=["E", "S"] * 20)
    names = [Path(shutil.copy(path, data)).name for path in table["image"]]
    table.assign(image=names).to_csv(data / "catalog.csv", index=False)

    def run(*more):
        arguments = ["-m", "dataset=catalog", f"dataset.path={data}/catalog.csv", "method=majority"]
        arguments += ["seed=0,1", f"experiment_name={tmp_path.name}", *more]
        calls = []
        cells = receipt.with_receipt(arguments, lambda: calls.append(1) or benchmark.run(*arguments))
        return cells, not calls

    return run


def test_a_repeat_gives_the_same_cells_until_something_changes(repeat, tmp_path):
    first, answered = repeat()
    assert not answered and set(first["outcome"]) == {"finished"}
    again, answered = repeat()
    assert answered and set(again["outcome"]) == {"reused"}
    shown = ["cell", "run_id", "oa", "oa_low", "n_test", "rmse"]
    assert again[shown].equals(first[shown])

    image, other = sorted(path for path in (tmp_path / "data").iterdir() if path.suffix != ".csv")[:2]
    catalogue = tmp_path / "data/catalog.csv"
    for change, outcome in [
        (lambda: (tmp_path / "code.py").write_text(""), "reused"),
        (lambda: (tmp_path / "data/beside.txt").write_text(""), "reused"),
        (lambda: image.write_bytes(other.read_bytes()), "finished"),
        (lambda: catalogue.write_text(catalogue.read_text().replace(",S,", ",E,", 1)), "finished"),
        (lambda: Store().delete(Store().run(repeat()[0]["run_id"][0])), "finished"),
    ]:
        change()
        again, answered = repeat()
        assert not answered and again["outcome"][0] == outcome
        assert repeat()[1]


@pytest.mark.parametrize(
    "argument",
    ["dataset.skip_unreadable=true", "dataset.path={}/data", "hydra.job.chdir=false", "k_min=${{seed}}"],
)
def test_there_is_none_where_files_do_not_tell_all(repeat, tmp_path, argument):
    argument = argument.format(tmp_path)
    assert not repeat(argument)[1] and not repeat(argument)[1]


def test_there_is_none_for_one_hdu_of_a_file(repeat, tmp_path):
    Table.read(tmp_path / "data/catalog.csv").write(tmp_path / "data/all.fits")
    argument = f"dataset.path='{tmp_path}/data/all.fits[1]'"
    assert not repeat(argument)[1] and not repeat(argument)[1]


def test_the_files_that_describe_an_input_are_watched(tmp_path):
    (tmp_path / "weights").mkdir()
    (tmp_path / "table.dat").write_text("id x\n1 2\n")
    with watching_files() as versions:
        read_table(tmp_path / "table.dat")
        noise_files(tmp_path / "a.fits")
    assert {str(tmp_path / "ReadMe"), str(tmp_path / "weights")} <= set(versions)


def test_a_users_module_counts_as_other_code():
    assert not receipt._runs_no_other_code()


def test_a_watch_keeps_the_version_that_was_read(tmp_path):
    (path := tmp_path / "a").write_text("1")
    with watching_files() as versions:
        first = file_version(path)
        path.write_text("22")
        file_version(path)
    assert versions[str(path)] == first != versions_of([path])[str(path)]
    assert versions_of([tmp_path / "b"]) == {str(tmp_path / "b"): None}
