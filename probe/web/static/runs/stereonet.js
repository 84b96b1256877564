// The report's stereonet, with the joint sets and the rock's quality.
import { onUnmounted, ref, shallowRef } from "../vue.js";
import { get, picture, runPath } from "../api.js";
import { attempt } from "../notices.js";
import { view } from "./view.js";

export default {
  ...view,
  setup({ run }) {
    const summary = shallowRef(null);
    const net = ref(null);
    attempt(async () => {
      summary.value = await get(`${runPath(run.name)}/summary`);
      if (summary.value.oriented) net.value = await picture(`${runPath(run.name)}/stereonet.svg`);
    });
    onUnmounted(() => net.value && URL.revokeObjectURL(net.value));
    return { summary, net };
  },
  template: `
    <div v-if="summary" class="page columns">
      <figure v-if="summary.oriented" class="card stereonet"><img v-if="net" :src="net" alt="Stereonet"></figure>
      <p v-else class="banner">A stereonet needs north. Give the bearing, or the hole's azimuth, in the job sheet.</p>
      <section class="card">
        <h2>Joint sets</h2>
        <table v-if="summary.sets.length">
          <tr><th>Set</th><th>Dip/direction</th><th>Planes</th></tr>
          <tr v-for="set in summary.sets">
            <td><span class="swatch" :style="{ background: set.colour }"></span>{{ set.name }}</td>
            <td>{{ dipAndDirection(set) }}</td>
            <td>{{ set.planes }}</td>
          </tr>
        </table>
        <p v-else>None: a set takes three natural breaks that lie alike.</p>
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
