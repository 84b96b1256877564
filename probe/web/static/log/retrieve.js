import { computed } from "../vue.js";
import { command, status } from "../rig.js";
import { belowMark, zeroDepthM } from "./step.js";

/** Brings the probe back to its zero. It needs no camera or IMU: the probe must come out somehow. */
export default {
  props: { hole: Object },
  setup(props) {
    const away = computed(() => belowMark(props.hole));
    const retrieve = () => command("/travel", { to_m: zeroDepthM(props.hole) });
    return { away, retrieve, status };
  },
  template: `
    <ActionButton v-if="away && !status.hand_lowered" icon="vertical_align_top" :action="retrieve">
      Bring the probe up
    </ActionButton>`,
};
