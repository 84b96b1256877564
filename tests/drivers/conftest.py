from contextlib import ExitStack, closing

import pytest

from tests.drivers.benches import ScriptedPort, open_bench


@pytest.fixture
def bench(tmp_path):
    """Call it with `RigOptions` fields, and a clock `rate`."""
    with ExitStack() as stack:
        yield lambda **options: stack.enter_context(open_bench(tmp_path, **options))


@pytest.fixture
def scripted():
    with ExitStack() as stack:
        yield lambda answer: stack.enter_context(closing(ScriptedPort(answer)))
