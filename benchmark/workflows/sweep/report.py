"""Write an experiment's report from its stored predictions."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from benchmark.data.tables.writing import write_table
from benchmark.errors import UserError, some_of
from benchmark.reporting.markup import latex, markdown
from benchmark.reporting.mistakes import mistakes_table
from benchmark.reporting.numeric_sections import NumericStudyReport, NumericVerdict, score_table
from benchmark.reporting.page import Section, Table, write_page
from benchmark.reporting.score_tables import accuracy_table, results, unfinished_table
from benchmark.reporting.studies import Study, studies_of
from benchmark.reporting.study_sections import StudyReport
from benchmark.reporting.verdict import Verdict
from benchmark.runtime.outputs import OutputFolder
from benchmark.tracking.store import Store
from benchmark.tracking.stored_run import StoredRun, current_runs
from benchmark.workflows import unrecorded

REPORT_FILES = ("index.html", "tables.md", "tables.tex", "results.csv", "mistakes.csv")


@dataclass(frozen=True)
class Report:
    page: Path
    results: pd.DataFrame  # as in results.csv
    # For each study, methods by K cut or degradation. A numeric study has each cut's scores instead.
    accuracy: list[Table]


def report(
    experiment: str = "default",
    output: Path | str = "report",
    *,
    against: Sequence[str] = (),
    gallery: bool = True,
) -> Report:
    """Write `index.html`, `tables.md`, `tables.tex`, `results.csv`, `mistakes.csv` and `figures/`.

    `against` names catalogue columns to plot accuracy against, besides K. Without `gallery`, the page shows
    no galaxy's image.
    """
    runs = current_runs(Store().runs(experiment))
    if not runs:
        raise UserError(f"The experiment '{experiment}' has no runs. Start some with 'morphbench run'.")
    catalogues = {Path(run.params["dataset.path"]) for run in runs if "dataset.path" in run.params}
    folder = OutputFolder(Path(output), "report", catalogues, unrecorded.of_report)
    folder.check(REPORT_FILES)
    return write_report(runs, experiment, folder, against, gallery)


def write_report(
    runs: Sequence[StoredRun], experiment: str, folder: OutputFolder, against: Sequence[str], gallery: bool
) -> Report:
    studies = studies_of(runs)
    for name in against:
        known = dict.fromkeys(column for study in studies for column in study.comparisons[0].galaxies)
        if name not in known:
            raise UserError(
                f"No catalogue of '{experiment}' has a column '{name}'. Choose from {some_of(known, 20)}."
            )

    verdicts = [
        [
            (NumericVerdict if study.is_numeric else Verdict)(study, comparison)
            for comparison in study.comparisons
        ]
        for study in studies
    ]
    answers = [verdict.sentence() for of_study in verdicts for verdict in of_study]
    unfinished = [table] if (table := unfinished_table(runs)) else []
    machines = "; ".join(sorted({run.tags["hardware"] for run in runs if "hardware" in run.tags}))
    if machines:
        answers.append(
            f"Fitting times are for one fold, and include reading and measuring the images ({machines})."
        )
    sections = [Section("Which method?", [*answers, *unfinished])]
    with folder.drafting() as draft:
        for number, (study, of_study) in enumerate(zip(studies, verdicts, strict=True), 1):
            prefix = f"{number}_{study.task}_" if len(studies) > 1 else ""
            kind = NumericStudyReport if study.is_numeric else StudyReport
            sections.append(
                kind(study, draft / "figures", prefix, ["K", *against], gallery).section(of_study)
            )
        write_page(draft / "index.html", f"morphbench: {experiment}", sections)
        tables = list(_tables_in(sections))
        (draft / "tables.md").write_text(markdown([*answers, *tables]), encoding="utf-8")
        (draft / "tables.tex").write_text(latex(tables), encoding="utf-8")
        write_table(rows := results(runs, studies), draft / "results.csv")
        if with_classes := [study for study in studies if not study.is_numeric]:
            write_table(mistakes_table(with_classes), draft / "mistakes.csv")
    return Report(folder.path / "index.html", rows, list(_main_tables(studies)))


def _main_tables(studies: Sequence[Study]) -> Iterator[Table]:
    for study in studies:
        if study.is_numeric:
            yield from (score_table(study, comparison) for comparison in study.comparisons)
        else:
            yield accuracy_table(study)


def _tables_in(sections: Sequence[Section]) -> Iterator[Table]:
    for section in sections:
        for block in section.blocks:
            if isinstance(block, Table):
                yield block
            elif isinstance(block, Section):
                yield from _tables_in([block])
