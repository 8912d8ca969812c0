"""The manual's examples run, and its links lead somewhere."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [*sorted(ROOT.glob("*.md")), *sorted(ROOT.glob("docs/*.md")), *ROOT.glob("reports/README.md")]


def run_examples(page, folder):
    """A block whose first line names a file is saved as that file; the others are run in order."""
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    for language, code in re.findall(
        r"```(python|sh|yaml)\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S
    ):
        if named := re.match(r"# (\S+\.(py|yaml))\n", code):
            (folder / named[1]).parent.mkdir(parents=True, exist_ok=True)
            (folder / named[1]).write_text(code)
        else:
            program = [sys.executable, "-c"] if language == "python" else ["sh", "-ec"]
            subprocess.run([*program, code], cwd=folder, env=environment, check=True)


def test_the_tutorial(tmp_path):
    run_examples("tutorial.md", tmp_path)
    assert len((tmp_path / "classes.csv").read_text().splitlines()) == 151
    assert all(
        (tmp_path / name).exists() for name in ("report/index.html", "model/model.json", "classes.parquet")
    )


def test_the_survey_study_makes_every_check_that_it_lists(tmp_path):
    run_examples("survey_study.md", tmp_path)
    listed = re.findall(r"\| `(\w+)` \|$", (ROOT / "docs/survey_study.md").read_text(), re.M)
    assert len(listed) == 7 and set(listed) <= {path.stem for path in tmp_path.glob("figures/figures/*.png")}


def test_adding_a_method(tmp_path):
    from benchmark.tracking.store import Store

    run_examples("methods.md", tmp_path)
    assert {"forest", "bright"} <= {
        run.params["method"] for run in Store().runs("default") if run.outcome == "finished"
    }


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_to_files_and_headings(page):
    for name, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings], name


@pytest.mark.parametrize(
    ("page", "made"),
    [("clustering.md", "results/objects.csv"), ("morphometry.md", "metrics.csv")],
)
def test_the_python_example_of_a_method(page, made, galaxies, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    galaxies[:3].to_csv("catalog.csv", index=False)
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / page).read_text(), re.S)
    exec(code, {})
    assert (tmp_path / made).stat().st_size


def test_the_python_apis_examples():
    for code in re.findall(r"```python\n(.*?)```", (ROOT / "docs/python.md").read_text(), re.S):
        exec(code, names := {})
    assert len(names["model"].predict(names["picture"])) == 1


def test_the_example_of_a_fit():
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/profiles.md").read_text(), re.S)
    exec(code, names := {})
    assert names["row"]["sersic_n"].item() == pytest.approx(1, abs=0.05)


def test_the_notebook(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    cells = json.loads((ROOT / "docs/arrays_to_figure.ipynb").read_text())["cells"]
    exec("\n".join("".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"), names := {})
    assert (tmp_path / "gini_m20.png").stat().st_size and names["table"]["label"].nunique() > 2


def test_the_networks_example():
    (code,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs/networks.md").read_text(), re.S)
    exec(code, names := {})
    assert names["view"].shape == (3, 48, 48)
