import { computed, ref } from "../vue.js";
import Choices from "../parts/choices.js";
import { command, status } from "../rig.js";
import { go } from "../route.js";
import Jog from "./jog.js";
import Retrieve from "./retrieve.js";
import { belowMark, step } from "./step.js";

const REASONS = { Bottom: "bottom", Blockage: "blockage", Collapse: "collapse", Other: "" };

/** Come back to the marks, record the return errors, and finish. */
export default {
  ...step,
  components: { Choices, Jog, Retrieve },
  setup(props) {
    const bearing_deg = ref(null);
    const reason = ref("");
    const run = computed(() => status.value.run);
    const away = computed(() => belowMark(props.hole));
    const checkable = computed(() => run.value.recording && status.value.zeroed);
    const errors = computed(() => {
      const { depth_misclosure_m: depth, heading_misclosure_deg: heading } = run.value;
      return [
        depth && {
          name: "Depth error",
          ok: depth.ok,
          error: depth.error * 1000,
          limit: depth.limit * 1000,
          unit: " mm",
        },
        heading && { name: "Heading error", ...heading, unit: "°" },
      ].filter(Boolean);
    });
    const check = () => command("/closing-check", { bearing_deg: bearing_deg.value });

    async function finish() {
      const { name, recording } = run.value;
      await command("/close", { reason: reason.value });
      if (recording) go("runs", name, "files");
    }
    return { bearing_deg, reason, run, away, checkable, errors, check, finish, REASONS };
  },
  template: `
    <form class="card">
      <h2>Close the run</h2>
      <ul v-if="errors.length" class="checks">
        <li v-for="one in errors" :class="one.ok ? 'good' : 'bad'">
          <Icon :name="one.ok ? 'check_circle' : 'error'" /><b>{{ one.name }}</b>
          <span>{{ fixed(one.error, 1) }}{{ one.unit }}; limit {{ fixed(one.limit, 0) }}{{ one.unit }}</span>
        </li>
      </ul>
      <template v-else-if="checkable">
        <p>Bring the probe's mark level with the casing top again, and sight its bearing.</p>
        <Retrieve class="primary" :hole="hole" />
        <Jog />
        <div class="row ends">
          <NumberField v-model="bearing_deg" label="Bearing now" unit="°" />
          <ActionButton type="submit" :class="{ primary: !away }" :action="check">At the mark</ActionButton>
        </div>
      </template>
      <div v-if="run.recording" class="entry">What ended it at {{ fixed(run.deepest_m, 2) }} m?
        <Choices v-model="reason" :options="REASONS" label="Why the run ended" />
      </div>
      <ActionButton :class="{ primary: errors.length || !checkable }" :action="finish">
        {{ errors.length || !checkable ? "Finish the run" : "Finish with no return check" }}
      </ActionButton>
      <button type="button" class="quiet" @click="$emit('go', run.recording ? 'Log' : 'Checks')">Back</button>
    </form>`,
};
