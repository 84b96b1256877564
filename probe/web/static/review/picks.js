// A run's picks, and the decisions that change them.
import { shallowRef } from "../vue.js";
import { get, post, runPath, send } from "../api.js";
import { attempt, tell } from "../notices.js";

const MAX_CRACKS_SPAN_M = 6; // further out than this a crack is a dot

export function usePicks(name) {
  const path = runPath(name);
  const [planes, pairs, cracks] = [shallowRef([]), shallowRef([]), shallowRef([])];
  let held = null; // the depths for which cracks are held
  let edits = 0; // an answer from before the latest edit is dropped

  async function readPlanes() {
    const asked = edits;
    const found = await get(`${path}/planes`);
    if (asked === edits) [planes.value, pairs.value] = [found.planes, found.pairs];
  }

  async function readCracks() {
    const asked = held;
    const found = asked ? await get(`${path}/cracks?top_m=${asked.top_m}&bottom_m=${asked.bottom_m}`) : [];
    if (asked === held) cracks.value = found;
  }

  /** Hold the cracks in view, and a view's worth above and below. */
  async function lookAt({ top_m, bottom_m }) {
    const span_m = bottom_m - top_m;
    const wanted = span_m <= MAX_CRACKS_SPAN_M;
    if (wanted ? held?.top_m <= top_m && held.bottom_m >= bottom_m : !held) return;
    held = wanted ? { top_m: top_m - span_m, bottom_m: bottom_m + span_m } : null;
    await readCracks();
  }

  /** Shown as soon as it is saved. Dips and sets follow when the box has worked them out again. */
  async function decide(key, { trace, ...decision }) {
    const amended = (pick) => (pick.key === key ? { ...pick, status: "accepted", ...decision, ...trace } : pick);
    try {
      await send("PATCH", `${path}/picks/${key}`, { trace, ...decision });
      [planes.value, cracks.value] = [planes.value.map(amended), cracks.value.map(amended)];
    } finally {
      edits += 1;
      attempt(() => readPlanes().then(readCracks)); // a crack is rejected with the plane that it traces
    }
  }

  async function add(trace) {
    const { key } = await post(`${path}/picks`, { trace });
    edits += 1;
    await readPlanes();
    return key;
  }

  async function undo() {
    const { undone } = await post(`${path}/undo`);
    edits += 1;
    await Promise.all([readPlanes(), readCracks()]);
    tell(undone ? "The last edit is undone." : "There is nothing to undo.");
  }
  return { planes, pairs, cracks, readPlanes, lookAt, decide, add, undo };
}
