import { ref } from "../vue.js";
import { command, status } from "../rig.js";
import Jog from "./jog.js";
import { step, zeroDepthM } from "./step.js";

export default {
  ...step,
  components: { Jog },
  setup(props, { emit }) {
    const known_m = ref(null);
    async function zero(depth_m) {
      await command("/zero", { depth_m });
      emit("go", "Bearing");
    }
    return { known_m, zero, zeroDepthM, status };
  },
  template: `
    <section class="card">
      <h2>Zero the depth</h2>
      <p>Bring the probe's mark level with the casing top. The lens is then at {{ fixed(zeroDepthM(hole), 2) }} m.</p>
      <Jog />
      <ActionButton class="primary pinned" :action="() => zero(null)">The mark is level: zero</ActionButton>
      <details :open="status.run.resumed || status.run.recording">
        <summary>The probe is already down the hole</summary>
        <div class="stack">
          <button v-if="status.zeroed" @click="$emit('go', 'Bearing')">
            Keep {{ fixed(status.depth_m?.value, 2) }} m
          </button>
          <form class="row ends">
            <NumberField v-model="known_m" label="Lens depth" unit="m" required signed />
            <ActionButton type="submit" :action="() => zero(known_m)">Set depth</ActionButton>
          </form>
          <button class="quiet" @click="$emit('go', 'Close')">Finish the run here</button>
        </div>
      </details>
    </section>`,
};
