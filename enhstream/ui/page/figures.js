// The pipeline's rates, times and measurements.
import { $, element } from "./dom.js";

const MOST_PARTS = 20;
const MEANINGS = {
  area: "area, px²",
  centroid: "centroid x, y",
  palm: "palm x, y",
  box: "box x, y, w, h",
  confidence: "confidence, 0–1",
};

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

// These two come and go from frame to frame, so each keeps its place and height once it has been shown.
export function showParts(parts) {
  const isMeasured = Array.isArray(parts);
  $("parts").hidden &&= !isMeasured;
  const tables = (isMeasured ? parts : []).slice(0, MOST_PARTS).map((part) => {
    const entries = Object.entries(part ?? {}).filter(([name]) => name !== "outline");
    return element("table", {}, ...entries.map(([name, value]) => row(MEANINGS[name] ?? name, value)));
  });
  refill($("parts").lastElementChild, tables.length ? tables : ["Nothing in view"]);
}

export function showInfo(info) {
  $("info").hidden &&= !Object.keys(info).length;
  refill($("info").querySelector("table"), Object.entries(info).map(([name, value]) => row(name, value)));
}

function row(name, value) {
  return element("tr", {}, element("th", {}, name), element("td", {}, brief(value)));
}

// Figures hold still while they are being selected.
function refill(node, children) {
  const selection = getSelection();
  const isHeld = node.matches(":active") || (!selection.isCollapsed && selection.containsNode(node, true));
  if (!isHeld) node.replaceChildren(...children);
}

function brief(value) {
  if (typeof value === "number") return String(Math.abs(value) >= 100 ? Math.round(value) : +value.toPrecision(3));
  if (typeof value !== "object" || value === null) return String(value ?? "");
  const items = Object.values(value);
  return items.length > 4 ? `${items.length} values` : items.map(brief).join(", ");
}
