// The wall with its picks: choose and judge one, drag it, add one, or measure.
import { computed, ref, shallowRef, toRef, watch, watchEffect } from "../vue.js";
import { attempt, tell } from "../notices.js";
import { view } from "../runs/view.js";
import DepthTools from "../wall/depth-tools.js";
import WallView from "../wall/view.js";
import { Overlay } from "./overlay.js";
import PickCard from "./pick-card.js";
import { usePicks } from "./picks.js";
import { through } from "./sinusoid.js";
import { distanceMm, useTaps } from "./taps.js";

const TAPS_NEEDED = { measure: 2, add: 3 };

export default {
  ...view,
  components: { DepthTools, PickCard, WallView },
  setup(props) {
    const picks = usePicks(props.run.name);
    const { taps, add: addTap, clear: clearTaps } = useTaps();
    const [map, seen, overlay] = [shallowRef(null), shallowRef(null), shallowRef(null)];
    const chosenKey = toRef(props.place, "key");
    const tool = ref(null);
    const bare = ref(false);

    const chosen = computed(() =>
      [...picks.planes.value, ...picks.cracks.value].find(({ key }) => key === chosenKey.value),
    );
    const waiting = computed(() => picks.planes.value.filter(({ status }) => status === "unreviewed"));
    const measured = computed(() => taps.value.length === 2 && distanceMm(taps.value, props.wall.diameter_mm));

    function show(plane) {
      chosenKey.value = plane?.key ?? null;
      if (plane) map.value.showAt(plane.depth_m);
    }

    function step(direction) {
      const planes = direction > 0 ? picks.planes.value : [...picks.planes.value].reverse();
      const index = planes.indexOf(chosen.value);
      const from_m = direction > 0 ? seen.value.top_m : seen.value.bottom_m;
      const next = index < 0 ? planes.find(({ depth_m }) => (depth_m - from_m) * direction > 0) : planes[index + 1];
      if (next) show(next);
      else tell(`There is no plane further ${direction > 0 ? "down" : "up"}.`);
    }

    const decide = (decision) => picks.decide(chosenKey.value, decision);

    async function judge(status) {
      const { depth_m, branches } = chosen.value;
      await decide({ status });
      if (!branches) show(waiting.value.find((plane) => plane.depth_m >= depth_m) ?? waiting.value[0]);
    }

    async function tapped({ latlng }) {
      if (!tool.value) return show(null);
      if (taps.value.length === TAPS_NEEDED[tool.value]) clearTaps();
      addTap(map.value, latlng, tool.value === "measure");
      if (tool.value !== "add" || taps.value.length < TAPS_NEEDED.add) return;
      const trace = through(taps.value);
      clearTaps();
      if (!trace) throw new Error("Those points are too close together. Spread them across the wall.");
      chosenKey.value = await picks.add(trace);
      tool.value = null;
      if (!chosen.value) throw new Error("That is inside the casing, where nothing is picked as rock.");
    }

    function settle() {
      props.place.depth_m = map.value.getCenter().lat;
      attempt(() => picks.lookAt(seen.value));
    }

    function take(ready) {
      map.value = ready;
      const move = (key, trace) => attempt(() => picks.decide(key, { trace }));
      overlay.value = new Overlay(ready, (key) => (chosenKey.value = key), move);
      if (props.place.depth_m !== null) ready.showAt(props.place.depth_m);
      ready.on("click", (event) => attempt(() => tapped(event))).on("moveend", settle);
      attempt(picks.readPlanes).then(settle);
    }

    watch(tool, clearTaps);
    watchEffect(() => {
      const drawn = (list) => (bare.value ? [] : list.value);
      const { planes, cracks, pairs } = picks;
      overlay.value?.draw(
        { planes: drawn(planes), cracks: drawn(cracks), pairs: drawn(pairs) },
        chosenKey.value,
        !tool.value,
      );
    });
    const use = (name) => (tool.value = tool.value === name ? null : name);
    return { map, seen, picks, chosen, waiting, tool, bare, taps, measured, take, use, show, step, decide, judge };
  },
  template: `
    <div class="review">
      <WallView :name="run.name" :wall="wall" :marked="!wall.finished" @ready="take" @view="seen = $event" />
      <DepthTools v-if="map && seen" v-bind="{ map, wall }" :view="seen" />
      <div class="tools">
        <button @click="step(-1)"><Icon name="expand_less" />Above</button>
        <button @click="step(1)"><Icon name="expand_more" />Below</button>
        <button :aria-pressed="tool === 'measure'" @click="use('measure')"><Icon name="straighten" />Measure</button>
        <button :aria-pressed="tool === 'add'" @click="use('add')"><Icon name="gesture" />Add</button>
        <button :aria-pressed="bare" @click="bare = !bare"><Icon name="visibility_off" />Bare</button>
        <ActionButton icon="undo" :action="picks.undo">Undo</ActionButton>
      </div>
      <div class="inspector">
        <p v-if="tool === 'measure' && measured" class="pick-title" role="status">
          <b>{{ fixed(measured.straight, 1) }} mm</b>
          <span>{{ fixed(measured.along, 1) }} along · {{ fixed(measured.around, 1) }} around</span>
        </p>
        <p v-else-if="tool === 'measure'" class="banner">Tap two points. Drag either to adjust it.</p>
        <p v-else-if="tool === 'add'" class="banner">
          Tap three points spread along the trace: {{ taps.length }} of 3.
        </p>
        <PickCard v-else-if="chosen" :key="chosen.key" :pick="chosen" v-bind="{ decide, judge }" />
        <button v-else-if="waiting.length" class="primary" @click="show(waiting[0])">
          Review {{ counted(waiting.length, "plane") }}
        </button>
        <p v-else-if="!wall.finished" class="banner">Planes are picked once the run is closed.</p>
        <p v-else class="banner good">No plane is waiting for review.</p>
        <ul class="legend">
          <li class="unreviewed">Not reviewed</li><li class="accepted">Accepted</li><li class="rejected">Rejected</li>
          <li class="crack">Crack</li><li class="pair">Axial pair</li>
          <li class="chosen">Chosen: drag its rings to move it</li>
        </ul>
      </div>
    </div>`,
};
