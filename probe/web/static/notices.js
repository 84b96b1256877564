// One message at a time, laid over the page but never over STOP.
import { shallowRef } from "./vue.js";

const SHOWN_MS = { done: 2500, problem: 12000 };

export const notice = shallowRef(null);

export function tell(text, kind = "done") {
  const shown = { text, kind };
  notice.value = shown;
  setTimeout(() => notice.value === shown && (notice.value = null), SHOWN_MS[kind]);
}

export function dismissProblem() {
  if (notice.value?.kind === "problem") notice.value = null;
}

/** Do some work, and show the crew why if it fails. Returns whether it succeeded. */
export async function attempt(work) {
  try {
    await work();
    return true;
  } catch (error) {
    tell(error.message, "problem");
    return false;
  }
}
