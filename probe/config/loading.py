"""Read a settings file, and say in plain words what is wrong with it."""

import difflib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar, get_args

import tomlkit
from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails
from tomlkit.exceptions import TOMLKitError

from probe.errors import InputError

MAX_SETTINGS_BYTES = 100_000
Settings = TypeVar("Settings", bound=BaseModel)


def read_toml(path: Path) -> tomlkit.TOMLDocument:
    try:
        if path.stat().st_size > MAX_SETTINGS_BYTES:
            raise InputError(f"{path} is too large for a settings file. Check the path.")
        return tomlkit.parse(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}. Check the path.") from error
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error
    except TOMLKitError as error:
        raise InputError(
            f"{path} is not valid TOML: {error}. "
            "Give each setting once, with a point in decimals, straight quotes round text, and / in paths."
        ) from error


def validate(model: type[Settings], values: Mapping[str, Any], source: object) -> Settings:
    """Check `values`, naming `source` in the error."""
    try:
        return model.model_validate(values)
    except ValidationError as error:
        # A misspelt key also shows up as a missing one; the misspelling is the cause.
        first = min(error.errors(), key=lambda problem: problem["type"] != "extra_forbidden")
        raise InputError(f"{source}: {_describe(model, first)}") from error


def section_of(model: type[BaseModel], name: str) -> type[BaseModel] | None:
    """The model of the table `name`, or None if that is a plain setting."""
    field = model.model_fields.get(name)
    kinds = (field.annotation, *get_args(field.annotation)) if field else ()
    return next((kind for kind in kinds if type(kind) is type(BaseModel)), None)


def _describe(model: type[BaseModel], problem: ErrorDetails) -> str:
    keys = [part for part in problem["loc"] if isinstance(part, str)]
    tables: list[str] = []
    while keys and (section := section_of(model, keys[0])):
        model = section
        tables.append(keys.pop(0))
    where = " ".join(([f"[{'.'.join(tables)}]"] if tables else []) + keys[:1])
    if problem["type"] == "extra_forbidden":
        return f"{where} is not a setting. {_suggest(keys[0], list(model.model_fields))}"
    if problem["type"] == "missing":
        return f"{where} is missing{'' if isinstance(problem['loc'][-1], str) else ' a number'}. Add it."
    message = problem["msg"].removeprefix("Value error, ")
    if not keys:
        return f"{where} {message}.".lstrip()
    message = "it should be text, in quotes" if problem["type"] == "string_type" else message
    return f"{where} = {problem['input']!r:.60}: {message.replace('Input should', 'it should')}."


def _suggest(typed: str, known: Sequence[str]) -> str:
    close = difflib.get_close_matches(typed.lower(), known, n=1)
    return f"Did you mean {close[0]}?" if close else f"Remove it, or use one of: {', '.join(known)}."
