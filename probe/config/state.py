"""How the state folder is found, kept apart so that `probe stop` can do it without pydantic."""

import os
from pathlib import Path

DEFAULT_STATE_DIR = Path("~/.local/state/probe")


def located(name: str, settings_path: Path) -> Path:
    """A file or folder that a settings file names."""
    # Unlike Path's, this expanduser leaves a name such as ~survey.csv alone.
    return settings_path.absolute().parent / os.path.expanduser(name)  # noqa: PTH111
