"""A cache key covers the code and the libraries that compute the value, and no others."""

import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import benchmark
from benchmark.methods.fitting import code_version, libraries_of
from benchmark.runtime import code_hashes
from benchmark.runtime.code_hashes import code_digest, remembering_digests
from benchmark.workflows.sweep.config import compose_config

ROOT = Path(__file__).parents[2]
NOTEBOOK = '''
import numpy as np
LIMIT, UNUSED = {"low": 1, "high": (2, 3)}, 5

def helper(x, power=2):
    """Words."""
    if x < 0:
        raise ValueError(f"{x} is negative")
    try:
        return np.round(x**power, decimals=1)
    except OverflowError:
        return x in {"a", "b"}

class Base:
    scale = 1.5

    @property
    def size(self):
        return 7

class Part(Base):
    def value(self, rows):
        return [helper(row) for row in rows if row > LIMIT["low"]]
'''


def digest_of(source):
    exec(source, cell := {"__name__": "__main__"})
    return code_digest(cell["Part"])


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Words.", "Other words."),
        ('f"{x} is negative"', 'f"Give {abs(x):,} or\\n"\n  f"more, not {x}."'),
        ("), 5", "), 6"),
        ("    if x < 0:", "    # why\n\n    if (x <\n 0):"),
        ("class Base", "def unrelated(): ...\nclass Base"),
    ],
)
def test_words_layout_and_unused_code_do_not_count(old, new):
    source = NOTEBOOK.replace("}, 5", "}, (4), 5").replace("LIMIT, UNUSED", "LIMIT, _, UNUSED")
    assert old in source
    assert digest_of(source.replace(old, new)) == digest_of(source)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("x**power", "x*power"),
        ("power=2", "power=3"),
        ("decimals=1", "out=1"),
        ("np.round", "np.around"),
        ("x < 0", "x <= 0"),
        ("ValueError", "KeyError"),
        ("OverflowError", "TypeError"),
        ('"b"', '"c"'),
        ("(2, 3)", "(2, 4)"),
        ("1.5", "2.5"),
        ("return 7", "return 8"),
        ("row >", "row <"),
    ],
)
def test_whatever_can_change_a_value_counts(old, new):
    assert old in NOTEBOOK
    assert digest_of(NOTEBOOK.replace(old, new)) != digest_of(NOTEBOOK)


@pytest.mark.parametrize(("library", "counts"), [("numpy", 1), ("PIL", 1), ("sklearn", 1), ("torch", 0)])
def test_a_new_release_counts_where_the_library_is_used(library, counts, monkeypatch):
    tree = compose_config(["method=cymorph_dt"])["method"]
    before, build_of = code_version(tree), code_hashes.build_of
    monkeypatch.setattr(code_hashes, "build_of", lambda name: "next" if name == library else build_of(name))
    assert (code_version(tree) != before) == counts
    assert (library in libraries_of(tree)) == counts


def test_keys_are_the_same_in_any_process_and_follow_only_the_code_that_a_method_uses(tmp_path):
    names = ("cymorph_dt", "morphometry_plus", "graph_clustering")
    specs = [compose_config([f"method={name}"])["method"] for name in names]
    cell = (
        "from benchmark.workflows.sweep import cell as c; print(c.code_digest(c._fit_and_predict, c.record))"
    )
    script = f"import json, sys\nfrom benchmark.methods.fitting import code_version\n{cell}\n"
    script += "for spec in json.load(sys.stdin): print(code_version(spec))"
    shutil.copytree(ROOT / "benchmark", tmp_path / "benchmark", ignore=shutil.ignore_patterns("*.nb?"))

    def keys():
        command = [sys.executable, "-B", "-c", script]
        return subprocess.check_output(command, input=json.dumps(specs), text=True, cwd=tmp_path).split()

    def edit(path, old, new):
        text = path.read_text()
        path.write_text(text.replace(old, new))
        return old in text

    benchmark.run("budget=tiny", "method=cymorph_dt")  # whatever state a run leaves must not count
    before = keys()
    assert before[1:] == [code_version(spec) for spec in specs]
    readers = [*tmp_path.glob("benchmark/data/tables/*.py"), tmp_path / "benchmark/data/catalogue.py"]
    assert sum(edit(path, 'f"{path}', 'f"Alas, {path}') for path in readers)
    assert edit(tmp_path / "benchmark/morphometry/growth.py", "np.log10(", "2 * np.log10(")
    assert [now == then for now, then in zip(keys(), before, strict=True)] == [True, False, False, True]


def test_classes_of_a_script_run_are_cached_and_classify(tmp_path):
    script = """
from dataclasses import dataclass
import numpy as np, benchmark
from benchmark.data.measurements import ImageStep, Measurement
from benchmark.methods.base import Representation

@dataclass
class Level(Representation, ImageStep):
    def step(self): return self
    def measure(self, image): return Measurement(SCALE * image.pixels.mean(axis=(1, 2)))

cell = ["budget=tiny", "method=cymorph_dt", "task=two_class", "experiment_name=script"]
cell += ["~method.representation", "+method.representation._target_=__main__.Level"]
for SCALE in (1, 1, 0):
    cells = benchmark.run(*cell)
    print(cells["outcome"][0], cells["auc"][0] == 0.5)
print(len(benchmark.classify(np.ones((2, 64, 64, 3), np.uint8), cells["run_id"][0])))
"""
    printed = subprocess.check_output([sys.executable, "-c", script], text=True, cwd=tmp_path)
    assert printed.splitlines() == ["finished False", "reused False", "finished True", "2"]


def test_using_an_optimiser_does_not_change_its_hash():
    import torch

    class Still(torch.optim.Optimizer):
        def step(self):
            return 1

    before = code_digest(Still)
    Still([torch.zeros(1)], {})
    assert code_digest(Still) == before


def test_remembered_digests_tell_settings_apart_and_end_with_their_block(monkeypatch):
    from benchmark.methods import pixels

    small, large = pixels.Pixels(24), pixels.Pixels(32)
    plain = [code_digest(small), code_digest(large), code_digest(lambda: 1), code_digest(lambda: 2)]
    with remembering_digests():
        for _ in range(2):
            assert [code_digest(each) for each in (small, large, lambda: 1, lambda: 2)] == plain
    monkeypatch.setattr(pixels.Pixels, "measure", lambda self, image: None)
    assert len({*plain, code_digest(small)}) == 5
