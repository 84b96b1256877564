"""The one default that `probe stop` needs, kept apart so that it can be read without pydantic."""

from pathlib import Path

DEFAULT_STATE_DIR = Path("~/.local/state/probe")
