// A run's picks, and the decisions that change them.
import { shallowRef } from "../vue.js";
import { get, post, runPath, send } from "../api.js";
import { tell } from "../notices.js";

const MAX_CRACKS_SPAN_M = 6; // further out than this a crack is a dot

export function usePicks(name) {
  const path = runPath(name);
  const [planes, pairs, cracks] = [shallowRef([]), shallowRef([]), shallowRef([])];
  let held = null; // the depths for which cracks are held

  async function readCracks() {
    const asked = held;
    const found = asked ? await get(`${path}/cracks?top_m=${asked.top_m}&bottom_m=${asked.bottom_m}`) : [];
    if (asked === held) cracks.value = found;
  }

  async function readAll() {
    ({ planes: planes.value, pairs: pairs.value } = await get(`${path}/planes`));
    await readCracks();
  }

  /** Hold the cracks in view, and a view's worth above and below. */
  async function lookAt({ top_m, bottom_m }) {
    const span_m = bottom_m - top_m;
    const wanted = span_m <= MAX_CRACKS_SPAN_M;
    if (wanted ? held?.top_m <= top_m && held.bottom_m >= bottom_m : !held) return;
    held = wanted ? { top_m: top_m - span_m, bottom_m: bottom_m + span_m } : null;
    await readCracks();
  }

  const decide = (key, decision) => send("PATCH", `${path}/picks/${key}`, decision).finally(readAll);

  async function add(trace) {
    const { key } = await post(`${path}/picks`, { trace });
    await readAll();
    return key;
  }

  async function undo() {
    const { undone } = await post(`${path}/undo`);
    await readAll();
    tell(undone ? "The last edit is undone." : "There is nothing to undo.");
  }
  return { planes, pairs, cracks, readAll, lookAt, decide, add, undo };
}
