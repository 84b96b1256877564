"""The one pipeline: from a capture, finished or growing, through the wall, its patches and its picks."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from importlib.metadata import version

from pipeline.cracks.classifier import Classifier
from pipeline.cracks.tracing import as_cracks, bands, join_traces, trace_band
from pipeline.records import Crack, Plane, TrackPoint, WallStrip
from pipeline.structures.overview import StructureNetwork
from pipeline.structures.picking import Picks
from pipeline.wall.mosaic.preview import ProvisionalStrip
from probe.errors import InputError
from probe.findings.editing import tie_edits
from probe.processing.memory import give_back_memory, keep_freed_memory
from probe.processing.patches import PatchStage, flag_patches
from probe.processing.picks import LivePicks, pick_wall, structures_of, wall_surface
from probe.processing.wall import WallBuilder
from probe.store.capture import Capture
from probe.store.results import DamagedResultsError, Results, finished_results
from probe.store.results_writer import ResultsWriter, writing_results
from probe.store.run import Run
from probe.store.stages import NOTE, STAGES, Stage, changed_inputs, fingerprints, model_ids

Progress = Callable[[float], None]
STRIPS_SHARE = 0.9  # of the work, for the progress bar
TRACK_BATCH_S = 1.0
MAX_WAITING_BATCHES = 4  # each holds one strip at most


def process(run: Run, *, follow: bool = False, first: Stage | None = None, progress: Progress = lambda _: None) -> None:
    """Rebuild from the stage `first`: by default from the first stale one, or all if none is stale.

    With `follow`, keep up with a capture until it is closed or its writer dies. Progress runs from 0 to 1.
    """
    keep_freed_memory()
    tie_edits(run)
    earlier = None if follow else finished_results(run)
    if earlier is None and first not in (None, "wall"):
        raise InputError(f"{run.path} has no finished wall to start from. Run `probe process` without `--from`.")
    stale = changed_inputs(run, earlier.notes) if earlier and not first else {}
    shifts = Capture(run).depth_shifts().of_rows()
    try:
        _build(run, first or next(iter(stale), "wall"), follow, progress)
    except DamagedResultsError:
        if first or not stale:
            raise
        _build(run, "wall", follow, progress)
    if follow and (Capture(run).depth_shifts().of_rows() != shifts or _water_mark_changed(run)):
        _build(run, "wall", False, progress)  # the crew corrected an entry after its wall was built
    progress(1.0)


def _water_mark_changed(run: Run) -> bool:
    used_m = Results.open(run).notes.get("water_mark_m")
    return used_m is not None and [used_m] != [mark.depth_m for mark in Capture(run).events("water")]


def _build(run: Run, first: Stage, follow: bool, progress: Progress) -> None:
    kept, rebuilt = STAGES[: STAGES.index(first)], STAGES[STAGES.index(first) :]
    settings = run.job.processing
    own_classifier, own_detector = (run.attachment(n) if n else None for n in (settings.classifier, settings.detector))
    classifier = Classifier(own_classifier) if "patches" in rebuilt else None
    network = StructureNetwork(own_detector)
    inputs = fingerprints(run)
    builder = None if kept else WallBuilder(run, follow)
    with writing_results(run, builder.grid if builder else Results.open(run).grid, live=follow, kept=kept) as writer:
        notes = writer.results.notes
        models = notes.get("models", {}) | {name: id_ for s in rebuilt for name, id_ in model_ids(run, s).items()}
        writer.add_notes({"software": version("borehole-probe"), "models": models})
        if classifier:
            _classify(builder, writer, classifier, LivePicks(writer, network) if follow else None, progress)
            del builder, classifier  # they hold over 100 MB, and picking needs as much
            give_back_memory()
            if not follow and not writer.results.rows:  # what an earlier pass made may be all that is left
                raise InputError(
                    f"{run.path} has no readable frames, so there is nothing to process. Run `probe check`."
                )
            picks, cracks = _picks_and_cracks(writer.results, network)
        else:
            picks, cracks = pick_wall(writer.results, network), Results.open(run).cracks()
        writer.remove_picks()
        writer.add_picks(cracks)
        # New cracks are read back, so that the picks are the same when that stage is run alone.
        structures = structures_of(writer.results, picks, writer.results.cracks() if "patches" in rebuilt else cracks)
        writer.add_picks(structures)
        flag_patches(writer, [pick for pick in structures if isinstance(pick, Plane)])
        inputs = fingerprints(run) if follow else inputs
        writer.add_notes({NOTE: notes.get(NOTE, {}) | {stage: inputs[stage] for stage in rebuilt}})


def _classify(
    builder: WallBuilder | None,
    writer: ResultsWriter,
    classifier: Classifier,
    live: LivePicks | None,
    progress: Progress,
) -> None:
    """The wall as it is built, or with no builder the one that is stored."""
    patches = PatchStage(writer, classifier)
    if builder:
        _build_wall(builder, _WallStore(writer, patches, live), progress)
    else:
        indexes = writer.results.strip_indexes
        for done, index in enumerate(indexes, 1):
            patches.add(index)
            progress(STRIPS_SHARE * done / len(indexes))
    patches.finish()


def _picks_and_cracks(results: Results, network: StructureNetwork) -> tuple[Picks, list[Crack]]:
    """Both at once, since neither needs the other."""
    surface, tracer = wall_surface(results), ThreadPoolExecutor(1, "tracer")
    try:
        traced = tracer.map(partial(trace_band, surface), bands(surface))
        return pick_wall(results, network), as_cracks(join_traces(traced, surface), surface)
    finally:
        tracer.shutdown(cancel_futures=True)  # so that Ctrl-C need not wait for a whole hole to be traced


class _WallStore:
    """Stores the wall as it is built, and classifies each strip that is final."""

    def __init__(self, writer: ResultsWriter, patches: PatchStage, live: LivePicks | None) -> None:
        self._writer, self._patches, self._live = writer, patches, live

    def add(self, items: Sequence[WallStrip | TrackPoint], notes: Mapping[str, object]) -> None:
        track = [item for item in items if isinstance(item, TrackPoint)]
        for item in items:
            if isinstance(item, WallStrip):
                self._writer.add_strip(item)
            if self._live:
                self._live.update(item)
        self._writer.add_track(track)
        self._writer.add_notes({**({"time_s": track[-1].time_s} if track else {}), **notes})
        for item in items:
            if isinstance(item, WallStrip) and not isinstance(item, ProvisionalStrip):
                self._patches.add(item.index)


def _build_wall(builder: WallBuilder, store: _WallStore, progress: Progress) -> None:
    """One other thread stores and classifies, strictly in order, so the results never depend on the timing."""
    storing, waiting = ThreadPoolExecutor(1, "store"), deque[Future[None]]()
    try:
        for batch in _batches(builder):
            waiting.append(storing.submit(store.add, batch, builder.notes))
            while waiting and (len(waiting) > MAX_WAITING_BATCHES or waiting[0].done()):
                waiting.popleft().result()
            progress(STRIPS_SHARE * builder.progress)
        for batch_stored in waiting:
            batch_stored.result()
    finally:
        storing.shutdown(cancel_futures=True)


def _batches(items: Iterable[WallStrip | TrackPoint]) -> Iterator[list[WallStrip | TrackPoint]]:
    """Each ends with a strip, or with the point that fills TRACK_BATCH_S. The last may be empty."""
    track: list[TrackPoint] = []
    for item in items:
        if isinstance(item, WallStrip) or (track and item.time_s - track[0].time_s >= TRACK_BATCH_S):
            yield [*track, item]
            track = []
        else:
            track.append(item)
    yield [*track]
