// The pipeline's rates, times and measurements.
import { $, element } from "./dom.js";

const MOST_PARTS = 20;

export function showStats({ fps, latency_ms, dropped, stages_ms }) {
  $("fps").textContent = fps.toFixed(1);
  $("latency").textContent = latency_ms.p95.toFixed(0);
  $("dropped").textContent = dropped;
  const max = Math.max(...Object.values(stages_ms));
  $("times").replaceChildren(
    ...Object.entries(stages_ms).flatMap(([name, value]) => [
      element("span", {}, name),
      element("progress", { max: max || 1, value }),
      element("span", {}, `${value.toFixed(1)} ms`),
    ]),
  );
}

export function showParts(parts) {
  $("parts").hidden = !Array.isArray(parts);
  if ($("parts").hidden) return;
  const shown = parts.slice(0, MOST_PARTS);
  const row = (name) =>
    element("tr", {}, element("th", {}, name), ...shown.map((part) => element("td", {}, brief(part?.[name]))));
  const rows = Object.keys(shown[0] ?? {}).map(row);
  $("parts").querySelector("table").replaceChildren(...(rows.length ? rows : ["Nothing in view"]));
}

export function showInfo(info) {
  const row = ([name, value]) => element("tr", {}, element("th", {}, name), element("td", {}, brief(value)));
  $("info").hidden = !Object.keys(info).length;
  $("info").querySelector("table").replaceChildren(...Object.entries(info).map(row));
}

function brief(value) {
  if (typeof value === "number") return String(Math.abs(value) >= 100 ? Math.round(value) : +value.toPrecision(3));
  if (typeof value !== "object" || value === null) return String(value ?? "");
  const items = Object.values(value);
  return items.length > 4 ? `${items.length} values` : items.map(brief).join(", ");
}
