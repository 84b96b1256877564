// The scales beside and above the wall. Each tick has its place as a percentage of the view.
import { fixed } from "../format.js";

const DEPTH_TICK_PX = 45;
const ANGLE_TICK_PX = 36;
const ANGLE_STEPS_DEG = [1, 2, 5, 15, 45, 90, 180];
const EDGE_SLACK = 0.05; // of a step: rounding can put 0° a hair outside a wall that just fits

function ticks(from, to, step, label) {
  const found = [];
  for (let count = Math.ceil(from / step - EDGE_SLACK); count * step <= to; count += 1) {
    found.push({ at: `${((count * step - from) / (to - from)) * 100}%`, label: label(count * step) });
  }
  return found;
}

export function depthTicks({ top_m, bottom_m, heightPx }) {
  const least_m = ((bottom_m - top_m) * DEPTH_TICK_PX) / heightPx;
  const decade = 10 ** Math.floor(Math.log10(least_m));
  const step_m = [1, 2, 5, 10].map((times) => times * decade).find((step) => step >= least_m);
  const decimals = Math.max(0, -Math.floor(Math.log10(step_m)));
  return ticks(top_m, bottom_m, step_m, (depth_m) => fixed(depth_m, decimals));
}

export function angleTicks({ left_deg, right_deg, widthPx }, quarters) {
  const least_deg = ((right_deg - left_deg) * ANGLE_TICK_PX) / widthPx;
  const step_deg = ANGLE_STEPS_DEG.find((step) => step >= least_deg) ?? 360;
  const label = (angle) => (angle < 0 || angle >= 360 ? "" : (quarters[angle / 90] ?? `${angle}°`));
  return ticks(left_deg, right_deg, step_deg, label).filter((tick) => tick.label);
}
