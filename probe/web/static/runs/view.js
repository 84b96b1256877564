/** What every view of a run is given. `place` is shared between them; `changed` has the run read again. */
export const view = { props: { run: Object, wall: Object, place: Object }, emits: ["changed"] };
