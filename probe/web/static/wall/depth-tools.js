import { computed, ref } from "../vue.js";
import { fittingZoom } from "./map.js";

/** Ways to any depth and any zoom that work in gloves. */
export default {
  props: { map: Object, wall: Object, view: Object },
  setup(props) {
    const typed_m = ref(null);
    const centre_m = computed(() => (props.view.top_m + props.view.bottom_m) / 2);
    const fit = () => props.map.setView([centre_m.value, 180], fittingZoom(props.map, props.wall));
    const goTo = () => Number.isFinite(typed_m.value) && props.map.showAt(typed_m.value);
    return { typed_m, centre_m, fit, goTo };
  },
  template: `
    <div class="depth-tools">
      <input type="range" aria-label="Depth along the hole" :min="wall.top_m" :max="wall.bottom_m" step="any"
             :value="centre_m" @input="map.showAt($event.target.valueAsNumber)">
      <form @submit.prevent="goTo"><NumberField v-model="typed_m" label="Go to" unit="m" @change="goTo" /></form>
      <button aria-label="Zoom out" @click="map.zoomOut()"><Icon name="remove" /></button>
      <button aria-label="Fit the width" @click="fit"><Icon name="fit_screen" /></button>
      <button aria-label="Zoom in" @click="map.zoomIn()"><Icon name="add" /></button>
    </div>`,
};
