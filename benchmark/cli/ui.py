import argparse


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--port", type=int, default=5000)
    parser.add_argument(
        "--host", default="127.0.0.1", help="there is no login: open it only on a trusted network"
    )


def main(arguments: argparse.Namespace) -> None:
    from benchmark.tracking.server import ui

    ui(arguments.port, arguments.host)
