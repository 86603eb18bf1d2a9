import { buttons, field } from "./controls.js";
import { $, element } from "./dom.js";
import { showInfo, showParts, showStats } from "./figures.js";
import { play } from "./player.js";

const POLL_MS = 500;
const PATIENCE_MS = 5000;
const STATES = { live: "Live", waiting: "Waiting for frames", ended: "Ended: last frame", lost: "Stream lost" };

const canvas = $("picture");
let controls = null; // built on each connection, since a restarted run may have other stages
let builtFor;
let errorTimer;

async function get(path) {
  const response = await fetch(path, { signal: AbortSignal.timeout(PATIENCE_MS) });
  return response.json();
}

async function command(body) {
  const response = await fetch("command", { method: "POST", body: JSON.stringify(body) }).catch(() => null);
  const problem = response?.ok ? "" : ((await response?.text()) ?? "The pipeline cannot be reached.");
  Object.assign($("error"), { textContent: problem, hidden: !problem });
  clearTimeout(errorTimer);
  errorTimer = setTimeout(() => ($("error").hidden = true), 2 * PATIENCE_MS);
}

function buildControls({ stages, methods, clicks }) {
  const built = [];
  const groups = [];
  $("styles").replaceChildren();
  for (const [stage, parameters] of Object.entries(stages)) {
    const group = element("details", { open: stage === "segment" }, element("summary", {}, stage));
    group.dataset.stage = stage;
    for (const parameter of parameters) {
      const isStyle = parameter.name === "style" && parameter.kind === "choice" && !$("styles").firstChild;
      const control = (isStyle ? buttons : field)(parameter, async (value) => {
        await command({ type: "set", stage, parameter: parameter.name, value });
        control.shown = undefined; // a refused value goes back to the one in force
      });
      (isStyle ? $("styles") : group).append(...control.nodes);
      built.push(Object.assign(control, { stage, name: parameter.name }));
    }
    if (group.children.length > 1) groups.push(group);
  }
  $("controls").replaceChildren($("controls").firstChild, ...groups);
  $("controls").hidden = !groups.length;
  $("styles").hidden = !$("styles").firstChild;
  showMethods(methods);
  $("clicks").hidden = !clicks;
  canvas.classList.toggle("clickable", clicks);
  return built;
}

function showMethods(methods) {
  const [stage, names] = Object.entries(methods)[0] ?? [null, []];
  const { nodes, show } = buttons({ choices: [...names].sort().reverse() }, (value) =>
    command({ type: "set", stage, parameter: "method", value }),
  );
  show(names[0]);
  $("methods").replaceChildren(...nodes);
  $("methods").hidden = !stage;
}

function showState(state) {
  document.body.dataset.state = state;
  if ($("status").textContent !== STATES[state]) $("status").textContent = STATES[state];
}

async function poll() {
  try {
    const { stats, values, ended, parts, info } = await get("state");
    const names = JSON.stringify(Object.values(values).map(Object.keys)); // they change with the method
    if (!controls || names !== builtFor) controls = buildControls(await get("controls"));
    builtFor = names;
    for (const control of controls) {
      const value = values[control.stage][control.name];
      if (value !== control.shown) control.show((control.shown = value)); // otherwise leave typing alone
    }
    showStats(stats);
    showParts(parts);
    showInfo(info);
    showState(ended ? "ended" : stats.fps ? "live" : "waiting");
  } catch {
    controls = null;
    showState("lost");
  }
  setTimeout(poll, POLL_MS);
}

function click(event) {
  if ($("clicks").hidden || !canvas.dataset.width) return;
  event.preventDefault();
  // The picture is centred in the canvas's box, with bars on two sides.
  const box = canvas.getBoundingClientRect();
  const { width, height } = canvas.dataset;
  const scale = Math.min(box.width / width, box.height / height);
  const x = (event.clientX - box.left - box.width / 2) / scale + width / 2;
  const y = (event.clientY - box.top - box.height / 2) / scale + height / 2;
  if (x < 0 || y < 0 || x >= width || y >= height) return;
  const opposite = event.shiftKey || event.type === "contextmenu";
  const subject = ($("subject").getAttribute("aria-pressed") === "true") !== opposite;
  command({ type: "click", x: Math.floor(x), y: Math.floor(y), subject });

  const mark = element("span", { className: `mark ${subject ? "subject" : "background"}` });
  Object.assign(mark.style, { left: `${event.clientX}px`, top: `${event.clientY}px` });
  mark.onanimationend = () => mark.remove();
  document.body.append(mark);
}

for (const button of $("clicks").children) {
  button.onclick = () => [...$("clicks").children].forEach((b) => b.setAttribute("aria-pressed", b === button));
}
canvas.onclick = canvas.oncontextmenu = click;
$("reset").onclick = () => command({ type: "reset" });
play(canvas, () => showState("lost"));
poll();
