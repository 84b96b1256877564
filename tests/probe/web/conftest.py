import pytest
from fastapi.testclient import TestClient

from probe.config.service import ServiceSettings
from probe.web import viewer
from probe.web.app import create_app
from probe.web.context import Context
from probe.web.library import Library
from probe.web.tasks import Tasks
from tests.browser import chromium
from tests.drawn_run import crack, drawn_run, plane

SECRET = "abcde-fghjk-mnpqr-stuvw"


@pytest.fixture(scope="module")
def browser():
    with chromium() as launched:
        yield launched


@pytest.fixture
def run(tmp_path):
    picks = [plane(0.3), plane(0.7, 20, 200), crack(0.45, 0.55, 90)]
    return drawn_run(tmp_path / "runs" / "BH-01", picks=picks)


@pytest.fixture
def tasks(tmp_path):
    made = Tasks(tmp_path / "tasks")
    yield made
    made.close()


@pytest.fixture
def api(run, tasks):
    """A signed-in client of `probe view`'s application, in this process."""
    context = Context(SECRET, ServiceSettings(), Library([run.path.parent]), tasks)
    app = create_app(context, [viewer.router])
    with TestClient(app, "http://localhost/api", headers={"Authorization": f"Bearer {SECRET}"}) as client:
        yield client
