import { ref } from "../vue.js";
import { command, status } from "../rig.js";
import Jog from "./jog.js";

const rod_m = ref(null); // rods are mostly alike, so the last length stays

export default {
  components: { Jog },
  setup() {
    const take = (step) => command("/rod-change", { step, rod_m: step === "finish" ? rod_m.value : null });
    return { rod_m, take, status };
  },
  template: `
    <form class="card">
      <h2>Change a rod <span v-if="status.run" class="hint">Tally {{ fixed(status.run.rod_tally_m, 2) }} m</span></h2>
      <template v-if="status.rod_stage === 'due'">
        <p>The carriage is at the end of its stroke. Clamp the rods.</p>
        <ActionButton class="primary huge" :action="() => take('begin')">The rods are clamped</ActionButton>
        <Jog />
      </template>
      <template v-else-if="status.rod_stage === 'clamped'">
        <p>Free the carriage from the rods and stand clear.</p>
        <ActionButton class="primary huge" :action="() => take('return')">Return the carriage</ActionButton>
        <ActionButton class="quiet" :action="() => take('finish')">It holds the rods again as it is</ActionButton>
      </template>
      <template v-else>
        <p>Add the rod, or take it off. Couple the carriage and free the clamp.</p>
        <NumberField v-model="rod_m" label="Rod length" unit="m" />
        <Jog />
        <ActionButton type="submit" class="primary huge" :action="() => take('finish')">The clamp is free</ActionButton>
      </template>
    </form>`,
};
