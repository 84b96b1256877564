"""`probe serve`: the field service."""

import argparse
from pathlib import Path


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--config", required=True, type=Path, metavar="F", help="the rig's probe.toml")
    parser.add_argument("--port", type=int, metavar="N", help="port to listen on, in place of [service] port")
    parser.add_argument("--host", metavar="ADDRESS", help="address to listen on, in place of [service] host")


def run(args: argparse.Namespace) -> int:
    from probe.web.service import serve

    serve(args.config, args.port, args.host)
    return 0
