"""What the crew does to a run as a whole: fill in its sheet, open it, go from step to step and close it."""

import json
import threading
from pathlib import Path
from typing import Annotated, Any

from pydantic import Field, validate_call

from probe.config.job import Hole, Job
from probe.config.loading import validate
from probe.control.controller import Controller
from probe.control.ipc.protocol import ChosenStep, RefusedError
from probe.control.recording.logbook import Logbook
from probe.control.state import NO_RUN_OPEN, RUN_INTERRUPTED, RUN_OPEN, RUN_UNFINISHED
from probe.store.capture import Capture
from probe.store.entries import MAX_TEXT_CHARACTERS
from probe.store.layout import is_run
from probe.store.run import Run

Text = Annotated[str, Field(max_length=MAX_TEXT_CHARACTERS)]
MAX_DRAFT_BYTES = 20_000  # several times a full sheet; it goes out with every status


class RunCommands:
    """The disk is never touched with the controller's lock held."""

    def __init__(self, controller: Controller) -> None:
        self._controller, self._rig, self._keeper = controller, controller.rig, controller.keeper
        self._disk_lock = threading.Lock()
        self._drops_at_opening = 0

    @validate_call
    def draft_sheet(self, sheet: dict[str, Any]) -> None:
        try:
            too_long = len(json.dumps(sheet, allow_nan=False, ensure_ascii=False).encode()) > MAX_DRAFT_BYTES
        except ValueError as error:
            raise RefusedError("The job sheet holds something that is neither text nor a number.") from error
        if too_long:
            raise RefusedError("The job sheet holds too much text. Shorten it.")
        with self._controller.changing():
            self._keeper.apply("draft the sheet", draft=sheet)

    @validate_call
    def open_run(self, path: Path, hole: dict[str, Any]) -> None:
        with self._disk_lock:
            self._keeper.require(NO_RUN_OPEN)
            run = Run.create(path, _with_sheet(self._controller.config.job, hole))
            same_hole = run.job.hole.id == self._keeper.now.hole.id
            self._open(run, "open a run", run_path=path.absolute(), same_hole=same_hole)

    @validate_call
    def reopen_run(self, path: Path | None = None) -> None:
        with self._disk_lock:
            self._keeper.require(NO_RUN_OPEN)
            interrupted = self._keeper.now.run_path
            if (path := path or interrupted) is None:
                raise RefusedError(RUN_INTERRUPTED.refusal)
            run = Run.open(path)
            self.check_resumable(run)
            if interrupted and path.resolve() == interrupted.resolve():
                self._open(run, "reopen the run")
            else:
                self._open(run, "reopen another run", run_path=path.absolute())

    def check_resumable(self, run: Run) -> None:
        capture = Capture(run)
        if capture.video or capture.wall_image:
            raise RefusedError(f"{run.path} was imported, not logged. Open a new run.")
        if run.job.camera != self._controller.config.job.camera:
            raise RefusedError(f"{run.path} was logged with other [camera] settings. Open a new run.")

    @validate_call
    def amend_sheet(self, hole: dict[str, Any]) -> None:
        with self._disk_lock:
            run = self._controller.require_logbook().run
            run.amend_job(lambda job: _with_sheet(job, hole))
            with self._controller.changing():
                self._keeper.apply("amend the sheet", hole=run.job.hole)
                self._controller.replan()

    @validate_call
    def go_to(self, step: ChosenStep) -> None:
        controller = self._controller
        with controller.changing():
            self._keeper.require(RUN_OPEN)
            if step == "close":
                self._end_feed_by_hand()
                self._keeper.apply("go to the close")
                controller.say("")
            else:
                self._keeper.apply("go to a step", step=step)

    @validate_call
    def close_run(self, reason: Text = "") -> None:
        """An interrupted run is finished as it stands."""
        controller, rig = self._controller, self._rig
        with self._disk_lock:
            self._keeper.require(RUN_UNFINISHED)
            logbook, path = rig.logbook, self._keeper.now.run_path
            with controller.changing():
                self._end_feed_by_hand()
                self._keeper.apply("close the run")
                rig.take_logbook(None)
                controller.say("")
            if logbook:
                logbook.close(rig.gauge.raw_m(), reason, rig.camera.drops - self._drops_at_opening, finished=True)
            elif path and is_run(path):
                self._logbook_for(Run.open(path)).close(None, reason, 0, finished=True)

    def interrupt_run(self, reason: str) -> None:
        """For a controller that is ending. Only a person finishes a run."""
        rig, logbook = self._rig, self._controller.require_logbook()
        self._keeper.apply("interrupt the run")
        rig.take_logbook(None)
        logbook.close(rig.gauge.raw_m(), reason, rig.camera.drops - self._drops_at_opening, finished=False)

    def _open(self, run: Run, transition: str, **values: object) -> None:
        controller, logbook = self._controller, self._logbook_for(run)
        if controller.config.imu and "camera_from_sensor" not in controller.config.imu.model_fields_set:
            logbook.note("imu-uncalibrated", None)
        with controller.changing():
            controller.end_motion("")  # it was planned by another sheet
            self._drops_at_opening = self._rig.camera.drops
            self._rig.take_logbook(logbook)
            self._keeper.apply(transition, hole=run.job.hole, **values)
            controller.say("")

    def _logbook_for(self, run: Run) -> Logbook:
        return Logbook(run, self._controller.config.control, self._controller.clock, self._rig.spin)

    def _end_feed_by_hand(self) -> None:
        """That only waits for the crew. A lift in use is refused."""
        if self._rig.mover:
            self._controller.require_no_motion()
        self._controller.end_motion("Ended by the crew.")


def _with_sheet(job: Job, sheet: dict[str, Any]) -> Job:
    return job.model_copy(update={"hole": validate(Hole, job.hole.model_dump() | sheet, "The job sheet")})
