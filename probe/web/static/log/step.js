/** What every step is given: the rig's settings and the open run's job sheet. `go` names the step to show next. */
export const step = { props: { rig: Object, hole: Object }, emits: ["go"] };

/** The lens's depth when the probe's mark is level with the casing top. */
export function zeroDepthM(hole) {
  return hole.mark_to_lens_m - hole.stick_up_m;
}
