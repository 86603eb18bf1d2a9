// One control for each parameter. Each is `{ node, show }`, where `show(value)` displays the server's value.
import { element } from "./dom.js";

const STEPS = 200;

export function buttons({ choices }, change) {
  const nodes = choices.map((choice) => element("button", { onclick: () => change(choice) }, String(choice)));
  const show = (value) => nodes.forEach((node, at) => node.setAttribute("aria-pressed", choices[at] === value));
  return { nodes, show };
}

export function field(parameter, change) {
  const { nodes, ...rest } = ({ boolean: tick, choice: menu }[parameter.kind] ?? number)(parameter, change);
  const name = element("span", {}, parameter.name.replaceAll("_", " "));
  const meaning = element("small", {}, parameter.description.replaceAll("`", ""));
  return { nodes: [element("label", {}, name, ...nodes), meaning], ...rest };
}

function tick(_, change) {
  const box = element("input", { type: "checkbox", onchange: () => change(box.checked) });
  return { nodes: [box], show: (value) => (box.checked = value) };
}

function menu({ choices }, change) {
  const options = choices.map((choice) => element("option", {}, String(choice)));
  const list = element("select", { onchange: () => change(choices[list.selectedIndex]) }, ...options);
  return { nodes: [list], show: (value) => (list.selectedIndex = choices.indexOf(value)) };
}

function number({ name, kind, low, high, log }, change) {
  const box = element("input", { type: "number", step: kind === "integer" ? 1 : "any" });
  let typed = false;
  const isBeingTyped = () => typed && document.activeElement === box;
  box.oninput = () => (typed = true);
  box.onchange = () => {
    typed = false;
    change(box.valueAsNumber);
  };
  if (low === null || high === null) return { nodes: [box], show: (value) => (box.value = value), isBeingTyped };

  const [scale, unscale] = log ? [Math.log, Math.exp] : [Number, Number];
  const span = scale(high) - scale(low);
  const slider = element("input", { type: "range", min: 0, max: STEPS, ariaLabel: name });
  slider.onkeydown = (event) => {
    const direction = { ArrowLeft: -1, ArrowDown: -1, ArrowRight: 1, ArrowUp: 1 }[event.key];
    if (kind !== "integer" || !direction) return;
    event.preventDefault(); // one of the slider's own steps may be less than one
    show(Math.min(high, Math.max(low, box.valueAsNumber + direction)));
    box.onchange();
  };
  slider.oninput = () => {
    const value = unscale(scale(low) + (span * slider.value) / slider.max);
    box.value = Math.min(high, Math.max(low, kind === "integer" ? Math.round(value) : value.toPrecision(3)));
  };
  slider.onchange = box.onchange;
  const show = (value) => {
    box.value = value;
    slider.value = (slider.max * (scale(value) - scale(low))) / span;
  };
  return { nodes: [box, slider], show, isBeingTyped };
}
