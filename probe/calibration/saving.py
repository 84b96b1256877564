"""Change a settings file for the crew, keeping its comments, order and mode."""

import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import tomlkit

from probe.config.loading import read_toml, validate
from probe.config.rig import Config
from probe.store.files import replacing

# By table, such as `camera.water`. None removes a setting or a table.
Changes = Mapping[str, Mapping[str, Any] | None]


def save_changes(path: Path, changes: Changes) -> None:
    """Nothing is written unless the result is valid."""
    document = read_toml(path)
    for table, values in changes.items():
        *parents, name = table.split(".")
        parent: Any = document
        for key in parents:
            parent = parent.setdefault(key, {})
        if values is None:
            parent.pop(name, None)
            continue
        section = parent.setdefault(name, {})
        for key, value in values.items():
            if value is None:
                section.pop(key, None)
            else:
                section[key] = value
    validate(Config, document.unwrap(), path)
    target = path.resolve()
    with replacing(target) as draft:
        draft.write_text(tomlkit.dumps(document), encoding="utf-8")
        shutil.copymode(target, draft)
