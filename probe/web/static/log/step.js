import { status } from "../rig.js";

const AT_MARK_M = 0.02;

/** What every step is given: the rig's settings and the open run's job sheet. `go` names the step to show next. */
export const step = { props: { rig: Object, hole: Object }, emits: ["go"] };

/** The lens's depth when the probe's mark is level with the casing top. */
export function zeroDepthM(hole) {
  return hole.mark_to_lens_m - hole.stick_up_m;
}

export function belowMark(hole) {
  return status.value.depth_m?.value - zeroDepthM(hole) > AT_MARK_M;
}
