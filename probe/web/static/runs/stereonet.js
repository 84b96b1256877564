// Poles on a lower-hemisphere equal-area net, and the joint sets they form.
import { computed, shallowRef } from "../vue.js";
import { get, runPath } from "../api.js";
import { attempt } from "../notices.js";
import { go } from "../route.js";
import { view } from "./view.js";

const RADIUS = 100;
const RAD = Math.PI / 180;
const SET_COLOURS = ["#0b57d0", "#c2410c", "#047857", "#9333ea", "#be185d", "#0e7490"];
const NO_SET = "#4b5563";
const GRID_DEG = [15, 30, 45, 60, 75];
const COMPASS = { N: [0, -110], E: [110, 0], S: [0, 110], W: [-110, 0] };

function project(trend_deg, plunge_deg) {
  const r = RADIUS * Math.SQRT2 * Math.sin(((90 - plunge_deg) * RAD) / 2);
  return [r * Math.sin(trend_deg * RAD), -r * Math.cos(trend_deg * RAD)];
}

const pole = (plane) => project(plane.dip_direction_deg + 180, 90 - plane.dip_deg);

function greatCircle({ dip_deg, dip_direction_deg }) {
  const points = [];
  for (let rake = 0; rake <= 180; rake += 3) {
    const [alongStrike, downDip] = [Math.cos(rake * RAD), Math.sin(rake * RAD)];
    const trend_deg = dip_direction_deg - 90 + Math.atan2(downDip * Math.cos(dip_deg * RAD), alongStrike) / RAD;
    points.push(project(trend_deg, Math.asin(downDip * Math.sin(dip_deg * RAD)) / RAD));
  }
  return points.join(" ");
}

export default {
  ...view,
  setup({ run, place }) {
    const planes = shallowRef([]);
    const summary = shallowRef(null);
    attempt(async () => {
      planes.value = (await get(`${runPath(run.name)}/planes`)).planes.filter((plane) => plane.status !== "rejected");
      summary.value = await get(`${runPath(run.name)}/summary`);
    });
    // A level plane has no direction, and needs none.
    const plotted = computed(() => planes.value.filter((plane) => plane.dip_direction_deg !== null || plane.dip_deg === 0));
    const colour = (set) => SET_COLOURS[summary.value.sets.findIndex(({ name }) => name === set) % SET_COLOURS.length] ?? NO_SET;

    function show(plane) {
      Object.assign(place, { depth_m: plane.depth_m, key: plane.key });
      go("runs", run.name, "wall");
    }
    return { planes, plotted, summary, colour, show, project, pole, greatCircle, RADIUS, GRID_DEG, COMPASS };
  },
  template: `
    <div v-if="summary" class="page columns">
      <figure class="card stereonet">
        <svg viewBox="-120 -120 240 240" role="img" aria-label="Stereonet">
          <circle v-for="plunge in GRID_DEG" class="grid" :r="project(90, plunge)[0]" />
          <line v-for="turn in 6" class="grid" :x1="-RADIUS" :x2="RADIUS" :transform="'rotate(' + turn * 30 + ')'" />
          <circle class="rim" :r="RADIUS" />
          <text v-for="([x, y], letter) in COMPASS" :x="x" :y="y">{{ letter }}</text>
          <polyline v-for="set in summary.sets" :points="greatCircle(set)" :stroke="colour(set.name)" />
          <circle v-for="plane in plotted" class="pole" :cx="pole(plane)[0]" :cy="pole(plane)[1]" r="3"
                  :fill="plane.natural_break ? colour(plane.set) : 'white'" @click="show(plane)">
            <title>{{ dipAndDirection(plane) }} at {{ fixed(plane.depth_m, 2) }} m</title>
          </circle>
        </svg>
        <figcaption class="hint">
          {{ counted(plotted.length, "pole") }}, lower hemisphere, equal area, {{ summary.north }} north.
          Open ones are not natural breaks. Tap one to see it on the wall.
        </figcaption>
      </figure>
      <section class="card">
        <p v-if="plotted.length < planes.length" class="banner">
          {{ counted(planes.length - plotted.length, "plane") }} cannot be plotted, for want of north.
          Give the bearing in the job sheet.
        </p>
        <h2>Joint sets</h2>
        <table v-if="summary.sets.length">
          <tr><th>Set</th><th>Dip/direction</th><th>Planes</th></tr>
          <tr v-for="set in summary.sets">
            <td><span class="swatch" :style="{ background: colour(set.name) }"></span>{{ set.name }}</td>
            <td>{{ dipAndDirection(set) }}</td>
            <td>{{ set.planes }}</td>
          </tr>
        </table>
        <p v-else>No three planes lie alike.</p>
        <h2>Rock quality</h2>
        <table>
          <tr><td>Image RQD</td><td>{{ fixed(summary.quality.rqd_percent, 0) }} %</td></tr>
          <tr><td>Breaks a metre</td><td>{{ fixed(summary.quality.frequency_per_m, 1) }}</td></tr>
          <tr><td>With Terzaghi's weights</td><td>{{ fixed(summary.quality.weighted_frequency_per_m, 1) }}</td></tr>
          <tr><td>Open rock seen</td><td>{{ fixed(summary.quality.seen_m, 2) }} m</td></tr>
        </table>
      </section>
    </div>`,
};
