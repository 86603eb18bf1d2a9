import { buttons, field } from "./controls.js";
import { $, element, isShortcut, isTyping, setText } from "./dom.js";
import { showInfo, showParts, showStats } from "./figures.js";
import { play } from "./player.js";
import { listen, mark, useTool } from "./pointer.js";
import { command, get, showError } from "./server.js";

const POLL_MS = 500;
const STATES = {
  live: "Live",
  waiting: "Waiting for frames",
  ended: "Ended: last frame",
  finished: "Finished",
  lost: "Stream lost",
};

const canvas = $("picture");
let built = null; // anew on each connection, since a restarted run may have other stages
let heardRefusals;
let labels = [];

function build({ stages, methods, renderer, clicks, resets, watch }, names) {
  const controls = [];
  const groups = [];
  const opened = [...document.querySelectorAll("details[open]")].map((group) => group.dataset.stage);
  $("styles").replaceChildren();
  for (const [stage, parameters] of Object.entries(stages)) {
    const group = element("details", { open: opened.includes(stage) }, element("summary", {}, stage));
    group.dataset.stage = stage;
    for (const parameter of parameters) {
      const isStyle = stage === renderer && parameter.name === "style";
      const control = (isStyle ? buttons : field)(parameter, async (value) => {
        if (Number.isNaN(value)) showError(`${parameter.name} needs a number.`);
        else await command({ type: "set", stage, parameter: parameter.name, value });
        control.shown = undefined; // a refused value goes back to the one in force
      });
      (isStyle ? $("styles") : group).append(...control.nodes);
      controls.push(Object.assign(control, { stage, name: parameter.name }));
    }
    if (group.children.length > 1) groups.push(group);
  }
  $("controls").replaceChildren($("controls").firstChild, ...groups);
  $("controls").hidden = !groups.length;
  $("styles").hidden = !$("styles").firstChild;
  showMethods(methods);
  $("tools").hidden = $("undo").hidden = $("hint").hidden = !clicks;
  $("reset").hidden = !resets;
  canvas.classList.toggle("clickable", clicks);
  return { controls, names, watch };
}

// The link hides the room whatever the console shows, until the user picks a style for the link itself.
function showLinks() {
  if (!built) return;
  const { address, styles } = built.watch;
  const menu = $("watch-style");
  if (!menu.length) {
    const names = { overlay: "overlay, with the room", console: "as shown here" };
    menu.append(element("option", { value: "" }, "room hidden"), ...styles.map((value) => element("option", { value }, names[value] ?? value)));
  }
  const query = menu.value && `?style=${menu.value}`;
  $("watch").href = new URL(address).pathname + query;
  $("obs").href = `obs.html${query}`;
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

function showLabels() {
  $("marks").replaceChildren(...labels.map(([id, palm]) => mark("palm", [palm?.[0], palm?.[1]], String(id))));
}

function showState(state, words = STATES[state], trouble = null) {
  if (state === "lost" && document.body.dataset.state === "finished") return;
  document.body.dataset.state = state;
  setText($("status"), words);
  if (state !== "live") $("fps").textContent = "–";
  if (state === "lost" || state === "finished") $("latency").textContent = "–";
  // A picture that has stopped must not pass for live.
  setText($("fault"), state === "finished" ? "The run has ended." : (canvas.dataset.index && trouble) || "");
}

async function poll() {
  try {
    const { stats, values, choices, ended, parts, info } = await get("state");
    const names = JSON.stringify(Object.values(values).map(Object.keys)); // they change with the method
    if (built?.names !== names) built = build(await get("controls"), names);
    for (const control of built.controls) {
      const value = values[control.stage][control.name];
      if (value !== control.shown && !control.isBeingTyped?.()) control.show((control.shown = value));
    }
    showLinks();
    $("undo").disabled = !choices;
    if (heardRefusals !== undefined && heardRefusals !== stats.refusals.join()) showError(stats.refusals.at(-1));
    heardRefusals = stats.refusals.join();
    showStats(stats);
    showParts(parts);
    showInfo(info);
    const state = ended ? "ended" : stats.fps && !stats.trouble ? "live" : "waiting";
    showState(state, stats.trouble ?? [STATES[state], stats.notice].filter(Boolean).join("; "), stats.trouble);
  } catch {
    built = null;
    showState("lost");
  }
  setTimeout(poll, POLL_MS);
}

listen(async (choice) => {
  const flash = choice.box ? mark("box", choice.box) : mark(choice.subject ? "on" : "off", [choice.x, choice.y]);
  flash.classList.add("fading");
  flash.onanimationend = () => flash.remove();
  $("screen").append(flash);
  if (choice.afresh) useTool("add");
  if (await command(choice)) $("undo").disabled = false;
});
$("undo").onclick = () => command({ type: "undo" });
$("watch-style").onchange = showLinks;
$("reset").onclick = () => command({ type: "reset" });
addEventListener("keydown", (event) => {
  if (isShortcut(event, "z") && !isTyping(event)) $("undo").click();
});
new ResizeObserver(showLabels).observe(canvas);
play(canvas, {
  style: "console",
  onFrame(header) {
    canvas.classList.toggle("mirrored", header.mirror);
    labels = header.labels;
    showLabels();
  },
  onLost: (finished) => showState(finished ? "finished" : "lost"),
});
poll();
