// Who this page is: the box's secret, and a name of its own.
import { reactive } from "./vue.js";

const SECRET_KEY = "probe-secret";
const CLIENT_KEY = "probe-client";

export const session = reactive({ secret: localStorage.getItem(SECRET_KEY), refusal: "" });

export function randomName() {
  return crypto.getRandomValues(new Uint32Array(3)).join("-"); // randomUUID needs HTTPS
}

// Kept through a reload, so that the page stays in control.
export const client = sessionStorage.getItem(CLIENT_KEY) ?? randomName();
sessionStorage.setItem(CLIENT_KEY, client);

export function signIn(secret) {
  const printable = secret.replace(/[^!-~]/g, ""); // nothing else may go in a header
  localStorage.setItem(SECRET_KEY, printable);
  Object.assign(session, { secret: printable, refusal: "" });
}

export function signOut(refusal = "") {
  if (localStorage.getItem(SECRET_KEY) === session.secret) localStorage.removeItem(SECRET_KEY);
  Object.assign(session, { secret: null, refusal });
}

function signInByLink() {
  const secret = new URLSearchParams(location.hash.slice(1)).get("secret");
  if (secret) {
    signIn(secret);
    history.replaceState(null, "", "/");
  }
}

signInByLink();
addEventListener("hashchange", signInByLink);
