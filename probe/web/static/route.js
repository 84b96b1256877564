// The address after `#/` says what is shown, so that Back and reload work.
import { ref } from "./vue.js";
import "./session.js"; // takes a sign-in link out of the address first

function read() {
  return location.hash.split("/").slice(1).map(decodeURIComponent);
}

export const route = ref(read());
addEventListener("hashchange", () => (route.value = read()));

export function linkTo(...parts) {
  return `#/${parts.map(encodeURIComponent).join("/")}`;
}

export function go(...parts) {
  location.hash = linkTo(...parts);
}
