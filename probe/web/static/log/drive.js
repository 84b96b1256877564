import { computed, ref, watch } from "../vue.js";
import DeviceList from "../parts/device-list.js";
import { command, status } from "../rig.js";
import Jog from "./jog.js";
import { step } from "./step.js";

const SHORT_OF_BOTTOM_M = 0.2;
const ARRIVED_M = 0.02;

/** The lift is at rest in an open run. The one blue button is the likely next move: start, resume or close. */
export default {
  ...step,
  components: { DeviceList, Jog },
  setup({ rig, hole }) {
    const short_m = hole.depth_m > SHORT_OF_BOTTOM_M ? Number((hole.depth_m - SHORT_OF_BOTTOM_M).toFixed(2)) : null;
    const to_m = ref(status.value.target_m ?? short_m);
    const speed_m_min = ref(rig.speed_m_min);
    let startedAt_m_min = rig.speed_m_min;
    watch(
      () => status.value.target_m,
      (target_m) => (to_m.value = target_m ?? to_m.value),
    ); // another screen's, perhaps

    const ahead_m = computed(() => (to_m.value ?? NaN) - status.value.depth_m?.value);
    const arrived = computed(() => Math.abs(ahead_m.value) < ARRIVED_M);
    const paused = computed(() => status.value.target_m !== null && status.value.target_m === to_m.value);

    async function go() {
      if (paused.value && startedAt_m_min === speed_m_min.value) return command("/resume");
      await command("/start", { to_m: to_m.value, speed_m_min: speed_m_min.value });
      startedAt_m_min = speed_m_min.value;
    }
    const changeRod = () => command("/rod-change", { step: "begin" });
    return { to_m, speed_m_min, ahead_m, arrived, paused, go, changeRod, status };
  },
  template: `
    <form class="card">
      <p v-if="status.message" class="banner" :class="{ good: arrived }">{{ status.message }}</p>
      <DeviceList only-problems />
      <div class="fields">
        <NumberField v-model="to_m" label="Log to" unit="m" required signed />
        <NumberField v-if="!status.hand_lowered" v-model="speed_m_min" label="Speed" unit="m/min" required />
      </div>
      <button v-if="arrived" type="button" class="primary huge" @click="$emit('go', 'Close')">
        <Icon name="flag" />Close the run
      </button>
      <ActionButton v-else type="submit" class="primary huge" icon="play_arrow" :action="go">
        {{ paused ? "Resume" : "Start" }} {{ ahead_m < 0 ? "up" : "down" }}
      </ActionButton>
      <Jog />
      <div v-if="rig.rods || !arrived" class="row">
        <ActionButton v-if="rig.rods" class="quiet" :action="changeRod">Rods clamped: change one</ActionButton>
        <button v-if="!arrived" type="button" class="quiet" @click="$emit('go', 'Close')">Close the run here</button>
      </div>
    </form>`,
};
