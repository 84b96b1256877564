// Picks drawn on the wall. The chosen plane has a handle at its crest and one at its trough.
import { L } from "../wall/map.js";
import { crest, points, trough, turningAt } from "./sinusoid.js";

const STYLES = {
  unreviewed: { color: "#ffd21f", weight: 2.5, dashArray: "10 6" },
  accepted: { color: "#2bff88", weight: 2.5 },
  rejected: { color: "#ffffff", weight: 1.5, dashArray: "2 8" },
};
const CRACK = { unreviewed: { color: "#ff3b30", weight: 1.5, dashArray: null } };
const CHOSEN = { color: "#22e3ff", weight: 2.5 };
const PAIR = { color: "#ff5cf0", weight: 2.5, dashArray: "4 6", interactive: false };
const HANDLE_PX = 56;

export function handle(at, label) {
  const icon = L.divIcon({ className: "wall-handle", iconSize: [HANDLE_PX, HANDLE_PX] });
  return L.marker(at, { icon, draggable: true, title: label, keyboard: false });
}

/** A crack's angles run on across the seam, so it is drawn a turn to each side too, and cut at the edges. */
function onWall(branches) {
  return [-360, 0, 360].flatMap((turn) =>
    branches.flatMap((branch) => {
      const pieces = [[]];
      for (const [depth_m, angle_deg] of branch) {
        if (angle_deg + turn >= 0 && angle_deg + turn <= 360) pieces.at(-1).push([depth_m, angle_deg + turn]);
        else if (pieces.at(-1).length) pieces.push([]);
      }
      return pieces.filter((piece) => piece.length > 1);
    }),
  );
}

export class Overlay {
  /** `choose(key)` is called for a tap on a pick, and `move(key, trace)` when a handle is let go. */
  constructor(map, choose, move) {
    Object.assign(this, { choose, move, layers: L.layerGroup().addTo(map) });
  }

  /** While another tool is in use the picks are not `touchable`. */
  draw({ planes, cracks, pairs }, chosenKey, touchable) {
    if (this.dragging) return; // the drag ends in an edit, which draws again
    this.layers.clearLayers();
    for (const crack of cracks) this.line(crack, onWall(crack.branches), CRACK[crack.status], chosenKey, touchable);
    for (const { top_m, bottom_m, angle_deg } of pairs) {
      const wings = [angle_deg, angle_deg + 180].map((angle) => [
        [top_m, angle],
        [bottom_m, angle],
      ]);
      L.polyline(wings, PAIR).addTo(this.layers);
    }
    for (const plane of planes) {
      const line = this.line(plane, points(plane), null, chosenKey, touchable);
      if (plane.key === chosenKey && touchable) this.addHandles(plane, line);
    }
  }

  line(pick, lines, style, chosenKey, interactive) {
    const look = { ...STYLES[pick.status], ...style, ...(pick.key === chosenKey && CHOSEN) };
    const line = L.polyline(lines, { ...look, interactive, bubblingMouseEvents: false });
    return line.on("click", () => this.choose(pick.key)).addTo(this.layers);
  }

  addHandles(plane, line) {
    const ends = [handle(crest(plane), "Crest"), handle(trough(plane), "Trough")];
    ends.forEach((end, index) => {
      const other = ends[1 - index];
      const dragged = () => turningAt(end.getLatLng(), other.getLatLng().lat);
      end.on("drag", () => {
        line.setLatLngs(points(dragged()));
        other.setLatLng([other.getLatLng().lat, (end.getLatLng().lng + 540) % 360]);
      });
      end.on("dragstart", () => (this.dragging = true));
      end.on("dragend", () => {
        this.dragging = false;
        this.move(plane.key, dragged());
      });
      end.addTo(this.layers);
    });
  }
}
