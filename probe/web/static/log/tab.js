// The logging screen. The rig's own state decides the step, so a reload or a second screen shows the same one.
import { computed, ref, shallowRef, watch } from "../vue.js";
import { get, runPath } from "../api.js";
import { usePolling } from "../polling.js";
import { command, moving, status } from "../rig.js";
import BearingStep from "./bearing.js";
import Camera from "./camera.js";
import ChecksStep from "./checks.js";
import ClosingStep from "./closing.js";
import DriveStep from "./drive.js";
import LiveWall from "./live-wall.js";
import Marks from "./marks.js";
import Readings from "./readings.js";
import RodStep from "./rods.js";
import SheetStep from "./sheet.js";
import Stopped from "./stopped.js";
import UnderWay from "./under-way.js";
import ZeroStep from "./zero.js";

const POLL_MS = 3000;
const SETTLE_MS = 500;
const STEPS = {
  Sheet: SheetStep,
  Checks: ChecksStep,
  Zero: ZeroStep,
  Bearing: BearingStep,
  Log: DriveStep,
  Close: ClosingStep,
};

// Where the crew has got to, in the steps that the rig cannot know. It outlasts a visit to another tab.
const chosen = ref("Checks");
watch(
  () => status.value?.run?.name,
  () => (chosen.value = "Checks"),
);

function currentStep({ run, referenced, zeroed }) {
  if (!run) return "Sheet";
  if (chosen.value === "Close") return "Close";
  if (!referenced) return "Checks";
  const tied = run.recording && zeroed && (run.bearing_given || !run.resumed);
  if (tied) return "Log";
  if (chosen.value === "Checks" && !run.recording) return "Checks";
  if (!zeroed) return "Zero";
  return run.recording ? "Bearing" : chosen.value;
}

export default {
  components: { Camera, LiveWall, Marks, Readings, RodStep, Stopped, UnderWay },
  setup() {
    const rig = shallowRef(null);
    const run = shallowRef(null);
    async function read(options) {
      if (status.value.problem) return;
      const name = status.value.run?.name;
      rig.value ??= await get("/rig", options);
      run.value = name ? await get(runPath(name), options) : null;
    }
    usePolling(POLL_MS, read);
    watch(
      () => [status.value.run?.name, status.value.problem].join(),
      () => read().catch(() => {}),
    );

    const step = computed(() => currentStep(status.value));
    watch([step, moving, () => status.value.latch], () => document.querySelector("main").scrollTo(0, 0));
    // A button that moves the lift takes the place of Pause or Reset. A glove's second bounce must not press it.
    const settling = ref(false);
    watch([moving, () => status.value.latch, () => status.value.rod_stage], () => {
      settling.value = true;
      setTimeout(() => (settling.value = false), SETTLE_MS);
    });
    const loaded = computed(() => rig.value && run.value?.name === status.value.run?.name);
    const passed = (name) => Object.keys(STEPS).indexOf(name) < Object.keys(STEPS).indexOf(step.value);
    return { STEPS, step, passed, chosen, rig, run, loaded, settling, status, moving, command };
  },
  template: `
    <div v-if="status.problem" class="page">
      <section class="card danger" role="alert">
        <h2><Icon name="error" />The rig cannot run</h2>
        <p class="reason">{{ status.problem }}</p>
        <p>The box keeps trying. Runs already made can still be opened and copied.</p>
      </section>
    </div>
    <div v-else class="log" :class="{ watching: status.run, recording: status.run?.recording }">
      <ol class="steps">
        <li v-for="(_, name) in STEPS" :class="{ passed: passed(name) }" :aria-current="name === step">{{ name }}</li>
      </ol>
      <template v-if="status.run"><Camera /><Readings /></template>
      <LiveWall v-if="status.run?.recording" :key="status.run.name" />
      <div class="controls">
        <div v-if="status.in_control === 'other'" class="banner">
          <span>Another screen is in control.</span>
          <ActionButton :action="() => command('/control')">Take control</ActionButton>
        </div>
        <UnderWay v-if="moving" />
        <fieldset v-show="!moving" :disabled="settling || status.in_control === 'other'">
          <Stopped v-if="status.latch" />
          <RodStep v-else-if="status.rod_stage" />
          <div v-show="!status.latch && !status.rod_stage">
            <component v-if="loaded" :is="STEPS[step]" v-bind="{ rig, hole: run?.hole }" @go="chosen = $event" />
          </div>
        </fieldset>
      </div>
      <Marks v-if="status.run?.recording && step !== 'Close'" />
    </div>`,
};
