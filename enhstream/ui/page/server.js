// Requests, and the message that says why one was refused.
import { $ } from "./dom.js";

const PATIENCE_MS = 5000;

export function showError(text) {
  $("error").firstElementChild.textContent = text;
  $("error").hidden = !text;
}
$("error").lastElementChild.onclick = () => showError("");

export async function get(path) {
  const response = await fetch(path, { signal: AbortSignal.timeout(PATIENCE_MS) });
  return response.json();
}

let queue = Promise.resolve();

// Commands keep their order. Resolves to the answer, or to null if it was refused.
export function command(body) {
  return (queue = queue.then(async () => {
    const response = await fetch("command", { method: "POST", body: JSON.stringify(body) }).catch(() => null);
    showError(response?.ok ? "" : ((await response?.text()) ?? "enhstream cannot be reached."));
    return response?.ok ? response.json() : null;
  }));
}
