import { computed, onUnmounted, ref } from "../vue.js";
import { picture } from "../api.js";
import { usePolling } from "../polling.js";
import { STALE_S, ageS, inContact, nowMs, status } from "../rig.js";

const FRAME_MS = 200;

export default {
  setup() {
    const url = ref(null);
    const fetchedMs = ref(0);
    const forget = () => url.value && URL.revokeObjectURL(url.value);
    usePolling(FRAME_MS, async (options) => {
      const next = inContact.value && (await picture("/camera.jpg", options));
      if (!next) return;
      const image = Object.assign(new Image(), { src: next });
      await image.decode().finally(() => {
        forget();
        url.value = next;
      });
      fetchedMs.value = performance.now();
    });
    onUnmounted(forget);
    const age_s = computed(() => Math.max(ageS(status.value.devices.camera), (nowMs.value - fetchedMs.value) / 1000));
    return { url, age_s, stale: computed(() => age_s.value > STALE_S) };
  },
  template: `
    <figure class="camera" :class="{ old: stale }">
      <img v-if="url" :src="url" alt="The camera's picture">
      <figcaption>{{ !url ? "No picture" : stale ? "Not live: " + fixed(age_s, 0) + " s old" : "Live" }}</figcaption>
    </figure>`,
};
