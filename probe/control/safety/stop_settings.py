"""The few settings that a stop needs, from a file whose other settings may be wrong or not even TOML."""

import difflib
import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

from probe.config.state import DEFAULT_STATE_DIR, located
from probe.errors import InputError

# Not tomlkit, as elsewhere: importing it takes longer than the rest of a stop.
if sys.version_info >= (3, 11):
    import tomllib
else:
    import tomli as tomllib

MAX_CHARACTERS = 200_000
MIN_LIKENESS = 0.8  # of a misspelt name to the right one: a letter or two in nine
Tables = dict[str, Any]


def read_tables(path: Path) -> Tables:
    try:
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(MAX_CHARACTERS)
    except OSError as error:
        raise InputError(
            f"cannot read {path}: {error.strerror}. The lift was NOT stopped: press the emergency stop."
        ) from error
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError:
        return _sound_lines(text)


def _sound_lines(text: str) -> Tables:
    tables: Tables = {}
    table: dict[str, Any] = {}
    for line in text.splitlines():
        is_header = line.lstrip().startswith("[")
        if is_header:
            table = tables.setdefault(line, {})  # the keys under a broken header must not join the table above it
        with suppress(tomllib.TOMLDecodeError):
            for key, value in tomllib.loads(line).items():
                if not is_header:
                    table.setdefault(key, value)
                elif value == {}:
                    table = tables.setdefault(key, {})
    return tables


def settings(tables: Tables, table: str, **kinds: type | tuple[type, ...]) -> dict[str, Any]:
    """Those of the named settings that are there and of the right kind."""
    values = tables[table] if isinstance(tables.get(table), dict) else {}
    return {key: values[key] for key, kind in kinds.items() if isinstance(values.get(key), kind)}


def _as_meant(tables: Tables, name: str) -> Any:
    """A setting that only one table has, found even if it or its table's name is misspelt. None if it is not there."""
    values = {
        key: value for table in (tables, *tables.values()) if isinstance(table, dict) for key, value in table.items()
    }
    closest = difflib.get_close_matches(name, [key.lower() for key in values], n=1, cutoff=MIN_LIKENESS)
    return next((value for key, value in values.items() if [key.lower()] == closest), None)


def state_dir(path: Path, tables: Tables | None = None) -> Path:
    """A typing mistake must not move the latch, the socket and the secret to another folder."""
    folder = _as_meant(read_tables(path) if tables is None else tables, "state_dir")
    return located(folder if isinstance(folder, str) else str(DEFAULT_STATE_DIR), path)
