// How values are written. Every template can call these. What is unknown shows as a dash, never as 0.

const UNKNOWN = "–";

export function fixed(value, decimals) {
  return Number.isFinite(value) ? value.toFixed(decimals).replace(/^-(?=[0.]+$)/, "") : UNKNOWN;
}

export function compass(degrees) {
  return Number.isFinite(degrees) ? String(Math.round(degrees) % 360).padStart(3, "0") : UNKNOWN;
}

export function dipAndDirection(plane) {
  return `${fixed(plane.dip_deg, 0)}/${compass(plane.dip_direction_deg)}`;
}

export function interval(top_m, bottom_m) {
  return `${fixed(top_m, 2)} to ${fixed(bottom_m, 2)} m`;
}

export function counted(number, noun) {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}

export function moment(when) {
  return new Date(when).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });
}
