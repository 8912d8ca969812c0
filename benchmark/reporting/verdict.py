"""The answer: which method is best, which are tied with it, and what each costs."""

from dataclasses import dataclass
from functools import cached_property

import pandas as pd

from benchmark.errors import some_of
from benchmark.evaluation.paired import corrected_p_values, paired_bootstrap
from benchmark.evaluation.scores import majority_share
from benchmark.reporting.page import Table
from benchmark.reporting.score_tables import per_cent
from benchmark.reporting.studies import Comparison, Entry, Study

SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Verdict:
    study: Study
    comparison: Comparison

    @cached_property
    def p_values(self) -> list[float]:
        """Each ranked entry against the best."""
        return list(corrected_p_values([entry.hit_rates for entry in self.comparison.ranked])[0])

    def sentence(self) -> str:
        comparison = self.comparison
        best, *rest = comparison.ranked
        tied = [entry for entry, p in zip(rest, self.p_values[1:], strict=True) if p >= SIGNIFICANCE]
        text = (
            f"{self.study.title}, {comparison.name}: {best.name} scores {'highest, ' if rest else ''}"
            f"{best.oa.value:.1%} ({best.oa.low:.1%} to {best.oa.high:.1%}) on {comparison.n_test:,} "
            f"galaxies, where the majority class gives {majority_share(comparison.first.truth):.1%}. "
            f"It fits in {_cost(best)}."
        )
        if tied:
            listed = some_of(f"{entry.name} (fits in {_cost(entry)})" for entry in tied)
            return f"{text} Statistically tied with it: {listed}."
        return f"{text} Every other method is significantly worse." if rest else text

    def table(self) -> Table:
        ranked, rows = self.comparison.ranked, []
        for entry, p in zip(ranked, self.p_values, strict=True):
            by_seed = [run.correct.mean() for run in entry.seeds]
            spread = f" ({per_cent(min(by_seed))} to {per_cent(max(by_seed))})" if len(by_seed) > 1 else ""
            milliseconds = 1000 * entry.mean("predict_seconds") / self.comparison.n_test
            is_best = entry is ranked[0]
            rows.append(
                {
                    "method": entry.name,
                    "OA": per_cent(entry.oa),
                    "seeds": f"{len(by_seed)}{spread}",
                    "against the best": ""
                    if is_best
                    else per_cent(paired_bootstrap(entry.hit_rates, ranked[0].hit_rates)),
                    "p": "" if is_best else f"{p:.2g}" if p >= 0.001 else "< 0.001",
                    "verdict": "best" if is_best else "tied" if p >= SIGNIFICANCE else "worse",
                    "fit": _cost(entry),
                    "predict (ms each)": f"{milliseconds:.3f}",
                    "imputed": round(entry.mean("n_imputed")),
                }
            )
        caption = (
            f"{self.study.title}, {self.comparison.name}: paired comparison (%). "
            "Differences have bootstrap 95% intervals; p is McNemar's, Holm-corrected over all pairs."
        )
        return Table(caption, pd.DataFrame(rows), frozenset({(0, 0), (0, 1)}))


def _cost(entry: Entry) -> str:
    seconds = entry.mean("fit_seconds")
    if seconds < 120:
        return f"{seconds:.1f} s" if seconds < 10 else f"{seconds:.0f} s"
    return f"{seconds / 60:.1f} min"
