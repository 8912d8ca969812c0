import argparse
from pathlib import Path

from benchmark.speed.suites import SUITES, time_beside_peers


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "suites", nargs="*", metavar="SUITE", help=f"any of {', '.join(SUITES)}; by default all"
    )
    parser.add_argument("--peers", type=Path, metavar="PYTHON", help="the Python of the peers' environment")
    parser.add_argument("--quick", action="store_true", help="tiny jobs that only show that it works")
    parser.add_argument("-o", "--output", type=Path, help="also write the timings as a table")


def main(arguments: argparse.Namespace) -> None:
    timings = time_beside_peers(
        arguments.suites, arguments.output, peers=arguments.peers, quick=arguments.quick
    )
    print(timings.to_string(index=False, na_rep="", float_format="{:.4g}".format))
