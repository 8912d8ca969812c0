import argparse
from pathlib import Path

from benchmark.cli.options import (
    add_input_options,
    add_shard_options,
    comma_list,
    input_options,
    positive_int,
    shards_of,
)

_EXTRAS = (
    "sizes, classic, photometry, radii, disturbance, sersic, statmorph (all those), bulge_disc, structure"
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_options(parser)
    add_shard_options(parser)
    add = parser.add_argument
    add("--extras", type=comma_list, default=[], metavar="SET,SET", help=f"more columns: {_EXTRAS}")
    add("--errors", action="store_true", help="give each number its one-sigma error; about 50 times slower")
    add("--all-sources", action="store_true", help="the inputs are wide fields: measure every source on them")
    add("--variant", help="paper (default), catalogue (as in the published table) or cymorph2")
    add("--settings", type=Path, metavar="YAML", help="such as DIR/cymorph/tuned.yaml from 'morphbench tune'")
    add("--band", help="the band to measure; by default r, or else the middle one")
    add("--sky", type=float, help="the sky level, if it is known")
    add("--mask", type=Path, metavar="IMAGE", help="not zero where pixels must be ignored")
    add("--segmentation", type=Path, metavar="IMAGE", help="a number for each source, and 0 for the sky")
    add("--psf", type=Path, metavar="IMAGE", help="a star, for the fits; adds the Sérsic fit")
    add("--seeing", type=float, metavar="ARCSEC", help="the PSF's FWHM; adds the sizes and K")
    add("--pixel-scale", type=float, metavar="ARCSEC", help="in place of the WCS's")
    add("--figures", type=Path, metavar="DIR", help="draw a diagnostic figure of each galaxy")
    add("--workers", type=positive_int, help="processes; by default all cores, if the job is long enough")


def main(arguments: argparse.Namespace) -> None:
    from benchmark.workflows.apply.measure import measure

    options = {name: value for name, value in vars(arguments).items() if name not in ("column", "slurm")}
    options |= input_options(arguments)
    options["shards"] = shards_of(arguments)
    measure(**options)
