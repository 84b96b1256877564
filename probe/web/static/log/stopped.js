import DeviceList from "../parts/device-list.js";
import { command, status } from "../rig.js";

export default {
  components: { DeviceList },
  setup: () => ({ status, command }),
  template: `
    <section class="card danger" role="alert">
      <h2><Icon name="front_hand" />{{ status.at_rest ? "Stopped" : "Stopping: rest is not confirmed" }}</h2>
      <p class="reason">{{ status.latch }}</p>
      <DeviceList only-problems />
      <p>Make the rig safe, then reset. Nothing moves until you ask.</p>
      <ActionButton class="primary" icon="lock_open" :action="() => command('/reset')">Reset the stop</ActionButton>
    </section>`,
};
