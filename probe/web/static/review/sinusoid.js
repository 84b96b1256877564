// A plane's trace on the wall: depth_m + amplitude × cos(angle − deepest). Points are Leaflet's: depth, angle.

const RAD = Math.PI / 180;
const STEP_DEG = 3;
const MIN_SPREAD = 0.02; // twice the area that three taps enclose on a unit circle

export const wrap = (angle_deg) => ((angle_deg % 360) + 360) % 360;

export function depthAt({ depth_m, amplitude_mm, deepest_deg }, angle_deg) {
  return depth_m + (amplitude_mm / 1000) * Math.cos((angle_deg - deepest_deg) * RAD);
}

export function points(trace) {
  return Array.from({ length: 360 / STEP_DEG + 1 }, (_, index) => [depthAt(trace, index * STEP_DEG), index * STEP_DEG]);
}

export function trough(trace) {
  return [depthAt(trace, trace.deepest_deg), trace.deepest_deg];
}

export function crest(trace) {
  return [depthAt(trace, trace.deepest_deg + 180), wrap(trace.deepest_deg + 180)];
}

/** The trace that turns at this point, and at `opposite_m` half way round. */
export function turningAt({ lat, lng }, opposite_m) {
  const half_mm = ((lat - opposite_m) / 2) * 1000;
  return {
    depth_m: (lat + opposite_m) / 2,
    amplitude_mm: Math.abs(half_mm),
    deepest_deg: wrap(half_mm < 0 ? lng + 180 : lng),
  };
}

/** The one trace through three points, or null if they are too close together to fix it. */
export function through(taps) {
  const [first, ...others] = taps.map(({ lat, lng }) => ({
    z: lat,
    cos: Math.cos(lng * RAD),
    sin: Math.sin(lng * RAD),
  }));
  const [a, b] = others.map(({ z, cos, sin }) => ({ z: z - first.z, cos: cos - first.cos, sin: sin - first.sin }));
  const spread = a.cos * b.sin - b.cos * a.sin;
  if (Math.abs(spread) < MIN_SPREAD) return null;
  const [p, q] = [(a.z * b.sin - b.z * a.sin) / spread, (a.cos * b.z - b.cos * a.z) / spread];
  return {
    depth_m: first.z - p * first.cos - q * first.sin,
    amplitude_mm: Math.hypot(p, q) * 1000,
    deepest_deg: wrap(Math.atan2(q, p) / RAD),
  };
}
