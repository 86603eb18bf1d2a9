import { buttons, field } from "./controls.js";
import { $, element, isShortcut, isTyping, setText } from "./dom.js";
import { showInfo, showParts, showStats } from "./figures.js";
import { mark } from "./geometry.js";
import { showObjects } from "./objects.js";
import { play } from "./player.js";
import { listen, suggestTool } from "./pointer.js";
import { command, get, showError } from "./server.js";

const POLL_MS = 500;
const SUBJECT = "subject";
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
let known = { objects: [], choices: 0 };
let wish = null; // the name of the object that was last selected or made
let selected = SUBJECT; // and of the one that a click goes to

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
  $("tools").hidden = $("undo").hidden = $("hint").hidden = $("naming").hidden = !clicks;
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

// An object is known to the run only from its first click on.
function showList() {
  const { objects, choices } = known;
  selected = wish ?? objects[0]?.name ?? SUBJECT;
  const isFollowed = objects.some(({ name }) => name === selected);
  const all = isFollowed || $("tools").hidden ? objects : [...objects, { name: selected }];
  showObjects(all, all.find(({ name }) => name === selected), ({ name }) => select(name));
  $("listed").hidden = !all.length;
  suggestTool(selected, isFollowed || (!objects.length && selected === SUBJECT && choices > 0));
}

function select(name) {
  wish = name;
  showList();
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
    const { stats, values, choices, ended, parts, objects, info } = await get("state");
    const names = JSON.stringify(Object.values(values).map(Object.keys)); // they change with the method
    if (built?.names !== names) built = build(await get("controls"), names);
    for (const control of built.controls) {
      const value = values[control.stage][control.name];
      if (value !== control.shown && !control.isBeingTyped?.()) control.show((control.shown = value));
    }
    showLinks();
    known = { objects, choices };
    showList();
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
  if (await command({ ...choice, object: selected })) $("undo").disabled = false;
});
$("undo").onclick = () => command({ type: "undo" });
$("watch-style").onchange = showLinks;
$("reset").onclick = async () => (await command({ type: "reset" })) && select(null);
$("naming").onsubmit = (event) => {
  event.preventDefault();
  select($("new-name").value.trim() || `object-${Math.max(0, ...known.objects.map(({ id }) => id)) + 1}`);
  $("naming").reset();
  document.activeElement.blur();
};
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
