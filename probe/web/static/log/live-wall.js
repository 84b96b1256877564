import { computed, shallowRef, watch } from "../vue.js";
import { get, runPath } from "../api.js";
import { usePolling } from "../polling.js";
import { inContact, status } from "../rig.js";
import WallView from "../wall/view.js";

const POLL_MS = 250;
const BEHIND_S = 5;
const EDGE_BELOW_CENTRE = 0.4; // of the view's height
const LOOK_AHEAD_M = 0.1;

/** The wall as it grows, with its cracks marked, kept where the probe is. */
export default {
  components: { WallView },
  setup() {
    const name = status.value.run.name;
    const wall = shallowRef(null);
    let map;
    usePolling(POLL_MS, async (options) => {
      if (inContact.value) wall.value = await get(`${runPath(name)}/wall`, options);
    });

    function follow() {
      if (!map || !wall.value) return;
      const { top_m, bottom_m } = wall.value;
      const bounds = map.getBounds();
      const reach_m = (bounds.getNorth() - bounds.getSouth()) * EDGE_BELOW_CENTRE;
      // Centre on the probe, but show no more blank than need be, and the newest wall if processing lags.
      const wanted_m = Math.min((status.value.depth_m?.value ?? bottom_m) + LOOK_AHEAD_M, bottom_m - reach_m);
      map.showAt(Math.max(wanted_m, top_m + reach_m), 180); // in steps: gliding would keep the tablet drawing
    }
    function take(ready) {
      map = ready;
      follow();
    }
    watch(wall, (now) => (now ? follow() : (map = null)));
    const behind = computed(() => wall.value.behind_s > BEHIND_S);
    return { name, wall, take, behind, status, inContact };
  },
  template: `
    <div class="live-wall" :class="{ old: !inContact }">
      <WallView v-if="wall" :key="wall.width_px" v-bind="{ name, wall }" marked passive
                @ready="take" v-slot="{ place }">
        <div v-if="status.depth_m" class="wall-lens" :style="place(status.depth_m.value)"></div>
        <span v-if="behind" class="wall-tag late">{{ fixed(wall.behind_s, 0) }} s behind</span>
      </WallView>
      <p v-else class="placeholder">The wall grows here as the probe moves.</p>
    </div>`,
};
