import { computed, ref } from "../vue.js";
import { get } from "../api.js";
import { attempt } from "../notices.js";
import DeviceList from "../parts/device-list.js";
import { command, status } from "../rig.js";
import Jog from "./jog.js";
import { step } from "./step.js";

const SHOWN_ELSEWHERE = ["clock", "latch"];

export default {
  ...step,
  components: { DeviceList, Jog },
  setup() {
    const warnings = ref([]);
    attempt(async () => {
      const checks = await get("/checks");
      warnings.value = checks.filter(({ level, subject }) => level === "warning" && !SHOWN_ELSEWHERE.includes(subject));
    });
    const sound = computed(() => Object.values(status.value.devices).every((device) => device.ok));
    return { warnings, sound, status, command };
  },
  template: `
    <section v-if="status.referenced" class="card">
      <h2>Check the rig</h2>
      <DeviceList />
      <p v-for="warning in warnings" class="banner">{{ warning.message }}</p>
      <p>Is the picture sharp and evenly lit? Do the emergency stop and limit switches work?</p>
      <button class="primary pinned" :disabled="!sound" @click="$emit('go', 'Zero')">All good</button>
      <button class="quiet" @click="$emit('go', 'Close')">Give up this run</button>
    </section>
    <section v-else class="card">
      <h2>Find the top of the lift</h2>
      <DeviceList only-problems />
      <template v-if="rig.home_switch">
        <p>The lift does not know where it is. It will creep up to its home switch: stand clear.</p>
        <ActionButton class="primary" icon="vertical_align_top" :action="() => command('/home')">
          Home the lift
        </ActionButton>
      </template>
      <template v-else>
        <p>The lift does not know where it is. Jog it to the top of its travel.</p>
        <Jog />
        <ActionButton class="primary" :action="() => command('/reference')">It is at the top</ActionButton>
      </template>
      <button class="quiet" @click="$emit('go', 'Close')">Give up this run</button>
    </section>`,
};
