import { computed, ref, shallowRef } from "../vue.js";
import { get, runPath } from "../api.js";
import { attempt } from "../notices.js";
import DeviceList from "../parts/device-list.js";
import SheetForm from "../parts/sheet-form.js";
import { command, status } from "../rig.js";
import Jog from "./jog.js";
import Retrieve from "./retrieve.js";
import { step } from "./step.js";

export default {
  ...step,
  components: { DeviceList, Jog, Retrieve, SheetForm },
  setup(props) {
    const last = shallowRef(undefined);
    const repeating = ref(false);
    attempt(async () => {
      const runs = await get("/runs").finally(() => (last.value = null));
      last.value = runs.find((run) => run.hole) ?? null;
    });

    const sheet = computed(() => {
      const { client, project, operator } = last.value?.hole ?? props.rig.hole;
      const hole = repeating.value ? last.value.hole : { ...props.rig.hole, client, project, operator };
      // The crew gives each run its own bearing, and a sheet from the page names no file.
      return { ...hole, heading_deg: null, survey: undefined };
    });
    const open = (hole) => command("/runs", hole);
    const reopen = () => command(`${runPath(last.value.name)}/reopen`);
    return { last, repeating, sheet, open, reopen, status };
  },
  template: `
    <div v-if="last !== undefined" class="stack">
      <DeviceList only-problems />
      <div v-if="last?.state === 'interrupted'" class="banner">
        <span>{{ last.name }} was interrupted.</span>
        <ActionButton :action="reopen">Go on with it</ActionButton>
      </div>
      <section class="card">
        <h2>Job sheet
          <button v-if="last" class="quiet" :aria-pressed="repeating" @click="repeating = !repeating">
            <Icon name="content_copy" />Same as last
          </button>
        </h2>
        <SheetForm :key="repeating" :hole="sheet" :save="open" save-label="Open the run" />
      </section>
      <details v-if="!status.hand_lowered" class="card">
        <summary>Move the probe with no run</summary>
        <div class="stack"><Jog /><Retrieve :hole="rig.hole" /></div>
      </details>
    </div>`,
};
