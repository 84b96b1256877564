// A tile goes all the way round the wall, so there is one column of them at every level.
import { picture, runPath } from "../api.js";
import { L } from "./map.js";

// Tiles are taken one level finer than the zoom, for dense screens and for zooms between levels.
const FINER_LEVELS = 1;

export function tilePath(name, wall, level, index, marked) {
  return `${runPath(name)}/tiles/${level}/${index}.jpg?marked=${marked}&version=${wall.version}`;
}

export function tileLengthM(wall, level) {
  return (wall.tile_rows * 2 ** level * wall.mm_per_px) / 1000;
}

export class WallTiles extends L.GridLayer {
  constructor(name, wall, marked) {
    super({
      tileSize: L.point(wall.width_px, wall.tile_rows).divideBy(2 ** FINER_LEVELS),
      minZoom: -Infinity,
      maxNativeZoom: -FINER_LEVELS,
      minNativeZoom: -wall.max_level - FINER_LEVELS,
      updateWhenIdle: false,
      updateInterval: 100,
    });
    Object.assign(this, { name, wall, marked, shown: new Map() });
    this.on("tileunload tileabort", ({ tile }) => {
      this.shown.get(tile)?.leaving.abort();
      this.shown.delete(tile);
    });
  }

  createTile({ x, y: index, z }, done) {
    const tile = document.createElement("div");
    if (x === 0) {
      const image = tile.appendChild(new Image());
      image.style.width = `${this.wall.width_px * 2 ** z}px`;
      this.shown.set(tile, { image, index, level: -z - FINER_LEVELS, leaving: new AbortController(), current: false });
    }
    Promise.resolve(x === 0 && this.load(this.shown.get(tile))).then(() => done(null, tile));
    return tile;
  }

  /** Load again the tiles for which `changed(top_m, bottom_m)`, and any that failed. */
  refresh(wall, changed) {
    this.wall = wall;
    for (const entry of this.shown.values()) {
      if (!entry.current || changed(...this.span(entry))) this.load(entry);
    }
  }

  span({ level, index }) {
    const length_m = tileLengthM(this.wall, level);
    return [index * length_m, (index + 1) * length_m];
  }

  async load(entry) {
    const [top_m, bottom_m] = this.span(entry);
    if (bottom_m <= this.wall.top_m || top_m >= this.wall.bottom_m) return;
    if (entry.loading) {
      entry.current = false;
      return;
    }
    Object.assign(entry, { loading: true, current: true });
    try {
      const path = tilePath(this.name, this.wall, entry.level, entry.index, this.marked);
      const url = await picture(path, { signal: entry.leaving.signal });
      entry.image.src = url;
      await entry.image.decode().finally(() => URL.revokeObjectURL(url));
    } catch {
      entry.current = false; // it left the view, or contact was lost
    }
    entry.loading = false;
  }
}
