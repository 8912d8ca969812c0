import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


def main(arguments: Sequence[str]) -> None:
    from benchmark.workflows.sweep.receipt import with_receipt

    _print_cells(with_receipt(arguments, lambda: _run(arguments)))


def _run(arguments: Sequence[str]) -> "pd.DataFrame":
    from benchmark.workflows.sweep.run import SweepError, run

    try:
        return run(*arguments)
    except SweepError as error:
        if len(error.cells) > 1 or error.cells["run_id"].notna().any():
            _print_cells(error.cells)
        raise


def _print_cells(cells: "pd.DataFrame") -> None:
    width = max(map(len, cells["cell"]), default=0)
    for cell in cells.itertuples():
        if cell.outcome in ("failed", "declined"):
            result = f"{cell.outcome}: {cell.reason}"
        elif not math.isnan(cell.rmse):
            result = (
                f"RMSE {cell.rmse:.4g} ({cell.rmse_low:.4g} to {cell.rmse_high:.4g}) of {cell.n_test:,.0f}, "
                f"the mean gives {cell.mean_rmse:.4g}, {cell.coverage:.0%} within the error  "
                f"{cell.outcome} {cell.run_id}"
            )
        else:
            result = (
                f"OA {cell.oa:6.1%} ({cell.oa_low:.1%} to {cell.oa_high:.1%}) of {cell.n_test:,.0f}, "
                f"majority {cell.majority_oa:.1%}  {cell.outcome} {cell.run_id}"
            )
        print(f"{cell.cell:{width}}  {result}")
