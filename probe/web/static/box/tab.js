import { computed, onUnmounted, ref } from "../vue.js";
import { get, picture, post } from "../api.js";
import { attempt } from "../notices.js";
import DeviceList from "../parts/device-list.js";
import { usePolling } from "../polling.js";
import { status } from "../rig.js";
import { session, signOut } from "../session.js";

const POLL_MS = 2000;

export default {
  components: { DeviceList },
  setup() {
    const box = ref(null);
    const code = ref(null);
    const power = ref("on");
    usePolling(POLL_MS, async (options) => power.value === "off" || (box.value = await get("/box", options)));
    onUnmounted(() => code.value && URL.revokeObjectURL(code.value));

    const showCode = () => attempt(async () => (code.value = await picture("/sign-in.png")));
    const processing = computed(() => box.value.processing.join(", "));
    async function shutDown() {
      await post("/shutdown", { finish_later: Boolean(processing.value) });
      power.value = "off";
    }
    return { box, code, power, processing, showCode, shutDown, status, session, signOut };
  },
  template: `
    <div class="page columns">
      <div class="stack">
        <section class="card">
          <h2>Devices</h2>
          <p v-if="status.problem" class="banner danger">{{ status.problem }}</p>
          <DeviceList />
          <p v-if="box" class="hint">The box's clock says {{ moment(box.unix_s * 1000) }}.</p>
        </section>
        <section v-if="box?.can_shut_down" class="card">
          <h2>End of the day</h2>
          <p v-if="processing && power !== 'off'" class="banner" aria-busy="true"><Icon name="autorenew" />
            <span>
              Still processing {{ processing }}. The recording is safe: if you shut down now, the box processes it
              again when it is next switched on.
            </span>
          </p>
          <p v-if="power === 'off'" class="banner good">Shutting down. Wait half a minute, then cut the power.</p>
          <div v-else-if="power === 'asked'" class="row">
            <button @click="power = 'on'">Not now</button>
            <ActionButton :class="{ primary: !processing }" :action="shutDown">
              {{ processing ? "Shut down anyway" : "Yes, shut down" }}
            </ActionButton>
          </div>
          <button v-else @click="power = 'asked'"><Icon name="power_settings_new" />Shut the box down</button>
        </section>
      </div>
      <section class="card">
        <h2>Another screen</h2>
        <p>Any signed-in screen can watch, mark and STOP. One at a time drives.</p>
        <figure v-if="code" class="code">
          <img :src="code" alt="Sign-in QR code">
          <figcaption>{{ session.secret }}</figcaption>
        </figure>
        <button v-else @click="showCode"><Icon name="qr_code_2" />Show the sign-in code</button>
        <button @click="signOut()"><Icon name="logout" />Sign this screen out</button>
      </section>
    </div>`,
};
