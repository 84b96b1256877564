"""Command-line options made from the fields of a settings model."""

import argparse
from typing import Any, get_args, get_origin

from probe.config.section import Section


def add_options(parser: argparse.ArgumentParser, model: type[Section], **metavars: tuple[str, str]) -> None:
    """`metavars` names the two values of each option that takes a pair. The model checks every value."""
    for name, field in model.model_fields.items():
        kind = next(iter(get_args(field.annotation)), field.annotation)
        shape: dict[str, Any] = {"type": float, "metavar": "X"}
        if name in metavars:
            shape |= {"nargs": 2, "metavar": metavars[name]}
        elif kind is not float:
            shape = {"choices": get_args(kind)} if get_origin(kind) else {"metavar": "NAME"}
        default = "" if field.default is None else f"; default {field.default}"
        parser.add_argument(f"--{name.replace('_', '-')}", help=f"{field.description}{default}", **shape)


def given_options(args: argparse.Namespace, model: type[Section]) -> dict[str, Any]:
    return {name: value for name in model.model_fields if (value := getattr(args, name)) is not None}
