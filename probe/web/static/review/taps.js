// Points that a person has tapped on the wall, to measure between or to fit a plane through.
import { shallowRef } from "../vue.js";
import { L } from "../wall/map.js";
import { handle } from "./overlay.js";

const LINE = { color: "#22e3ff", weight: 3, interactive: false };

export function useTaps() {
  const taps = shallowRef([]);
  const layers = L.layerGroup();
  let line = null;

  function add(map, point, joined) {
    const index = taps.value.length;
    const marker = handle(point, `Point ${index + 1}`).addTo(layers.addTo(map));
    taps.value = [...taps.value, point];
    if (joined && index) line = L.polyline(taps.value, LINE).addTo(layers);
    marker.on("drag", () => {
      taps.value = taps.value.map((tap, other) => (other === index ? marker.getLatLng() : tap));
      line?.setLatLngs(taps.value);
    });
  }

  function clear() {
    layers.clearLayers();
    [taps.value, line] = [[], null];
  }
  return { taps, add, clear };
}

/** Distances on the wall's own surface. */
export function distanceMm([from, to], diameter_mm) {
  const along = Math.abs(to.lat - from.lat) * 1000;
  const around = (Math.abs(to.lng - from.lng) / 360) * Math.PI * diameter_mm;
  return { along, around, straight: Math.hypot(along, around) };
}
