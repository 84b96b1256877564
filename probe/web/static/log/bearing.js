import { ref, watch } from "../vue.js";
import { get, runPath } from "../api.js";
import { attempt } from "../notices.js";
import { command, status } from "../rig.js";
import { step } from "./step.js";

export default {
  ...step,
  setup(props, { emit }) {
    const bearing_deg = ref(null);
    const corrected = ref(null);
    watch(bearing_deg, (typed) => {
      corrected.value = null;
      if (!Number.isFinite(typed) || props.hole.north === "grid") return;
      attempt(async () => {
        const answer = await get(`${runPath(status.value.run.name)}/bearing?bearing_deg=${typed}`);
        if (typed === bearing_deg.value) corrected.value = answer;
      });
    });
    async function record(value) {
      await command("/bearing", { bearing_deg: value });
      emit("go", "Log");
    }
    return { bearing_deg, corrected, record, status };
  },
  template: `
    <form class="card">
      <h2>Give the bearing</h2>
      <p>Hold the probe still and sight along its mark, the top of the picture. Keep the compass clear of steel.</p>
      <NumberField v-model="bearing_deg" :label="'Bearing from ' + hole.north + ' north'" unit="°" required />
      <p v-if="corrected" class="banner good">
        That is {{ fixed(corrected.bearing_deg, 1) }}° from {{ corrected.north }} north.
      </p>
      <ActionButton type="submit" class="primary pinned" :action="() => record(bearing_deg)">
        Record the bearing
      </ActionButton>
      <div class="row">
        <button v-if="!status.run.recording" type="button" class="quiet" @click="$emit('go', 'Zero')">Back</button>
        <ActionButton class="quiet" :action="() => record(null)">Log with no north</ActionButton>
      </div>
    </form>`,
};
