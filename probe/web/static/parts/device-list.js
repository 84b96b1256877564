import { computed } from "../vue.js";
import { fixed } from "../format.js";
import { inContact, status } from "../rig.js";

const NAMES = { lift: "Lift", counter: "Depth counter", imu: "Tilt and gyro", camera: "Camera", disk: "Disk" };

/** Each device's health, as the controller sees it now. With `onlyProblems`, the sound ones are left out. */
export default {
  props: { onlyProblems: Boolean },
  setup(props) {
    const devices = computed(() =>
      Object.entries(status.value.devices ?? {})
        .filter(([, health]) => !(props.onlyProblems && health.ok))
        .map(([name, health]) => ({ ...health, name: NAMES[name] ?? name, remark: remark(name) })),
    );
    const remark = (name) => (name === "disk" ? `${fixed(status.value.disk_free_mb / 1000, 1)} GB free` : "OK");
    return { devices, inContact };
  },
  template: `
    <ul v-if="devices.length" class="checks" :class="{ stale: !inContact }">
      <li v-for="device in devices" :class="device.ok ? 'good' : 'bad'">
        <Icon :name="device.ok ? 'check_circle' : 'error'" />
        <b>{{ device.name }}</b>
        <span>{{ device.ok ? device.remark : device.problem }}</span>
      </li>
    </ul>`,
};
