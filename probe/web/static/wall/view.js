import { computed, onMounted, onUnmounted, ref, shallowRef, watch } from "../vue.js";
import { SAME_ZOOM, createMap, fittingZoom } from "./map.js";
import { angleTicks, depthTicks } from "./rulers.js";
import { WallTiles } from "./tiles.js";

const MARK_NAMES = { casing: "Casing shoe", water: "Water", inflow: "Inflow", note: "Note" };
const CRACKS_LAG_M = 0.15; // cracks are marked a strip or two behind the wall's growing edge
const END_MARGIN_M = 0.05;

/**
 * A run's wall between its rulers, with the crew's marks. `ready` hands over the Leaflet map, and `view` says
 * what it shows. A `passive` wall takes no touches. The slot is drawn over the wall, and gets `place(depth_m)`.
 */
export default {
  props: { name: String, wall: Object, marked: Boolean, passive: Boolean },
  emits: ["ready", "view"],
  setup(props, { emit }) {
    const element = ref(null);
    const view = shallowRef(null);
    let map, tiles, resizing;

    function look() {
      const [bounds, size] = [map.getBounds(), map.getSize()];
      if (!size.x || !size.y) return;
      const depths = { top_m: bounds.getSouth(), bottom_m: bounds.getNorth(), heightPx: size.y };
      view.value = { ...depths, left_deg: bounds.getWest(), right_deg: bounds.getEast(), widthPx: size.x };
      emit("view", view.value);
    }

    function limit() {
      const { top_m, bottom_m } = props.wall;
      if (!props.passive) map.setMaxBounds([[top_m - END_MARGIN_M, 0], [bottom_m + END_MARGIN_M, 360]]);
    }

    function showTiles() {
      tiles?.remove();
      tiles = new WallTiles(props.name, props.wall, props.marked).addTo(map);
    }

    function resize() {
      const fitted = Math.abs(map.getZoom() - fittingZoom(map, props.wall)) < SAME_ZOOM;
      map.invalidateSize({ animate: false });
      if (fitted) map.setZoom(fittingZoom(map, props.wall), { animate: false });
    }

    function follow(wall, before) {
      limit();
      if (wall.version !== before.version) tiles.refresh(wall, -Infinity, Infinity);
      else if (wall.bottom_m > before.bottom_m) tiles.refresh(wall, before.bottom_m - CRACKS_LAG_M, Infinity);
      else if (wall.top_m < before.top_m) tiles.refresh(wall, -Infinity, before.top_m + CRACKS_LAG_M);
      else tiles.refresh(wall, Infinity, Infinity);
    }

    onMounted(() => {
      map = createMap(element.value, props.wall, !props.passive);
      map.on("move zoomend resize", look);
      limit();
      map.setView([props.wall.top_m, 180], fittingZoom(map, props.wall));
      emit("ready", map);
      showTiles();
      resizing = new ResizeObserver(resize);
      resizing.observe(element.value);
    });
    onUnmounted(() => {
      resizing.disconnect();
      map.remove();
    });
    watch(() => props.wall, follow);
    watch(() => props.marked, showTiles);

    function place(depth_m) {
      const { top_m, bottom_m } = view.value;
      return { top: `${((depth_m - top_m) / (bottom_m - top_m)) * 100}%` };
    }
    const depths = computed(() => depthTicks(view.value));
    const angles = computed(() => angleTicks(view.value, props.wall.reference));
    return { element, view, depths, angles, place, MARK_NAMES };
  },
  template: `
    <div class="wall">
      <div class="wall-unit">m</div>
      <div class="wall-angles">
        <span v-for="tick in view && angles" :style="{ left: tick.at }">{{ tick.label }}</span>
      </div>
      <div class="wall-depths">
        <span v-for="tick in view && depths" :style="{ top: tick.at }">{{ tick.label }}</span>
      </div>
      <div ref="element" class="wall-map"></div>
      <div v-if="view" class="wall-over">
        <div v-for="mark in wall.marks" class="wall-mark" :class="mark.kind" :style="place(mark.depth_m)">
          <span>{{ mark.text || MARK_NAMES[mark.kind] }}</span>
        </div>
        <span v-if="wall.reference === 'unoriented'" class="wall-tag">No north</span>
        <slot :place="place" />
      </div>
    </div>`,
};
