import { painting, resize, showBrush } from "./brush.js";
import { $, element, isShortcut, isTyping, setText } from "./dom.js";
import { offer, showExport, style, wanted } from "./exports.js";
import { mark } from "./geometry.js";
import { marked, nextTrouble, showLanes } from "./lanes.js";
import { coloured, rename, showObjects } from "./objects.js";
import { draw } from "./player.js";
import { listen, suggestTool } from "./pointer.js";
import { command, get, showError } from "./server.js";
import { panning, showDetail, watchView, zoomBy } from "./zoom.js";

const POLL_MS = 250;
const EDGE = ["choke", "feather", "invert"];

let state = null;
let index = 0;
let shown = { objects: [] }; // the header of the picture in view
let selectedId;
let playing = null; // when and where it began
let fetching = null;
let stale = null; // "picture", or only its "detail"
let adjusting = null; // the options that have yet to be sent

const selected = () => shown.objects.find(({ id }) => id === selectedId) ?? shown.objects[0];

// One request at a time, and always for the newest wish, so that scrubbing never queues.
function refresh(what = "picture") {
  if (stale !== "picture") stale = what;
  return (fetching ??= fetchAll().finally(() => (fetching = null)));
}

async function fetchAll() {
  while (stale) {
    const [what, asked] = [stale, index];
    const query = `index=${asked}&style=${style}`;
    stale = null;
    if (what === "picture") await showPicture(query, asked);
    await showDetail(!playing && !shown.fault && stale !== "picture" && query);
  }
}

async function showPicture(query, asked) {
  const response = await fetch(`frame?${query}`).catch(() => null);
  if (!response) return;
  const canvas = $("picture");
  const isFirst = shown.index === undefined;
  if (response.ok) shown = await draw(canvas, await response.arrayBuffer());
  else {
    const objects = state.kind === "clip" ? shown.objects.map((object) => ({ ...object, marks: null })) : [];
    shown = { index: asked, final: true, version: state.version, objects, fault: await response.text() };
    // Nothing of the last picture stays, to be seen or clicked.
    canvas.getContext("2d").clearRect(0, 0, canvas.width, canvas.height);
    Object.assign(canvas.dataset, { index: asked, width: "", height: "" });
  }
  if (isFirst) $("size").value = Math.max(shown.width, shown.height) / 60 || 20;
  setText($("fault"), shown.fault ?? "");
  canvas.dataset.final = shown.final;
  showMarks();
  showPlace();
}

function showMarks() {
  const { points = [], not_points = [], box } = selected()?.marks ?? {};
  const dots = [...points.map((at) => mark("on", at)), ...not_points.map((at) => mark("off", at))];
  coloured($("marks"), selected()?.colour).replaceChildren(...(box ? [mark("box", box)] : []), ...dots);
  showBrush();
}

function showPlace() {
  const object = selected();
  const seconds = index / state.rate;
  const clock = `${Math.floor(seconds / 60)}:${(seconds % 60).toFixed(2).padStart(5, "0")}`;
  const place = [`${(shown.index ?? 0) + 1} of ${state.count}`, shown.name].filter(Boolean).join(" · ");
  setText($("where"), state.kind === "clip" ? `${clock} · frame ${index}` : place);
  const label = state.states?.[shown.index] ?? "untouched";
  setText($("label"), ($("label").dataset.label = label));
  $("clear").disabled = !(object?.marks || label !== "untouched");
  $("accept").disabled = shown.index === undefined || shown.fault;
  $("first").ariaPressed = state.options.first > 0;
  $("last").ariaPressed = state.options.last !== null;
  $("trouble").disabled = !nextTrouble(state, index);
  showObjects(shown.objects, object, select, actions);
  showLanes(state, shown.objects, object, select);
  if (shown.index !== undefined) suggestTool([shown.name, object?.id], object?.chosen ?? false);
}

function select({ id }) {
  selectedId = id;
  showMarks();
  showPlace();
}

function actions(object, button) {
  const action = (words, onclick) => element("button", { className: "action", onclick }, words);
  button.ondblclick = () => rename(button, (name) => act({ type: "change", object: object.name, name }));
  return [action("Rename", button.ondblclick), action(object.hidden ? "Show" : "Hide", hide), action("Delete", () => act({ type: "delete" }))];
}

const hide = () => selected() && act({ type: "change", hidden: !selected().hidden });

function go(to) {
  index = $("position").value = Math.max(0, Math.min(state.count - 1, to));
  return refresh();
}

function setPlaying(plays) {
  const { first, last } = state.options;
  const end = last !== null && index <= last ? last : state.count - 1;
  if (plays && index === end) go(first);
  if (playing && !plays) refresh("detail");
  const run = (playing = plays ? { began: performance.now(), from: index } : null);
  $("play").textContent = plays ? "Pause" : "Play";
  const tick = () => {
    if (playing !== run) return;
    const due = Math.min(end, run.from + Math.floor(((performance.now() - run.began) / 1000) * state.rate));
    if (due !== index) go(due);
    if (due === end) setPlaying(false);
    else requestAnimationFrame(tick);
  };
  if (plays) tick();
}

function step(by) {
  setPlaying(false);
  go(index + by);
}

// A command is for the picture that the user sees, which may be a little behind the one asked for.
// It resolves once its result is shown.
async function act(body) {
  setPlaying(false);
  if (shown.index === undefined) return null;
  const [seen, asked] = [shown.index, index];
  const answer = await command({ object: selected()?.name, ...body, index: seen });
  const hasMovedOn = index !== asked && answer?.index === seen;
  await go(answer && !hasMovedOn ? answer.index : index);
  return answer;
}

async function judge(type) {
  const answer = await command({ type, index: shown.index });
  if (answer) step(answer.index + 1 - index);
}

async function addObject() {
  if (await act({ type: "add" })) select(shown.objects.at(-1));
}

async function findAll(event) {
  event.preventDefault();
  const classes = $("classes").hidden ? [] : $("classes").value.split(",").map((word) => word.trim()).filter(Boolean);
  Object.assign($("find"), { disabled: true, textContent: "Finding…" });
  const answer = await act({ type: "find", classes });
  Object.assign($("find"), { disabled: false, textContent: "Find all" });
  if (answer?.found === 0) showError("Nothing new was found here.");
}

// While a slider moves, only its newest value is sent.
async function adjust(options) {
  const isSending = adjusting;
  adjusting = { ...adjusting, ...options };
  if (isSending) return;
  while (Object.keys(adjusting).length) {
    const sent = adjusting;
    adjusting = {};
    if (await command({ type: "adjust", index, options: sent })) Object.assign(state.options, sent);
    await refresh();
  }
  adjusting = null;
}

// The same point again takes it away, and so does one that would cross the other.
function setRange(side) {
  let { first, last } = state.options;
  if (side === "first") [first, last] = [first === index ? 0 : index, last !== null && last < index ? null : last];
  else [first, last] = [first > index ? 0 : first, last === index ? null : index];
  adjust({ first, last });
}

function showEdge() {
  for (const figure of $("edge").querySelectorAll("small")) setText(figure, `${figure.nextElementSibling.value} px`);
}

function build() {
  for (const node of document.querySelectorAll("[data-only]")) node.hidden = node.dataset.only !== state.kind;
  offer(state, () => refresh());
  for (const name of EDGE) {
    const [input, property] = [$(name), name === "invert" ? "checked" : "valueAsNumber"];
    input[property] = state.options[name] ?? 0;
    input.oninput = () => {
      showEdge();
      adjust({ [name]: input[property] });
    };
  }
  showEdge();
  $("name").textContent = document.title = state.name;
  $("folder").textContent = state.folder;
  $("finder").hidden = !state.finds;
  $("classes").hidden = state.finds !== "classes";
  $("timeline").hidden = state.count < 2 && state.kind === "clip";
  $("position").max = state.count - 1;
  index = $("position").value = state.options.first;
}

function status({ kind, count, rated, keys, left, problem }) {
  if (problem) return ["waiting", problem];
  if (kind === "album") {
    if (rated < count) return ["waiting", `Looking for the least certain: ${rated} of ${count}`];
    const leftOut = marked(state).length - keys.length;
    return ["live", `${keys.length} of ${count} saved${leftOut ? `, ${leftOut} left out` : ""}`];
  }
  const frames = left.reduce((sum, [from, to]) => sum + to - from, 0);
  return frames ? ["waiting", `Spreading: ${frames} frames to go`] : ["live", "Up to date"];
}

async function poll() {
  try {
    const before = state;
    state = await get("state");
    if (!before) build();
    else if (before.run !== state.run) return location.reload(); // its pictures have other places
    // A small folder is rated in a moment, and then its first picture is truly the least certain.
    const mayBegin = state.kind === "clip" || state.rated >= Math.min(state.count, 200);
    if (mayBegin && !fetching && (!shown.final || state.version > shown.version || state.problem !== before?.problem)) refresh();
    showPlace();
    showExport(state);
    for (const name of ["undo", "redo"]) $(name).disabled = !state.can[name];
    const [kind, words] = status(state);
    document.body.dataset.state = kind;
    setText($("status"), words);
  } catch {
    document.body.dataset.state = "lost";
    setText($("status"), "Stopped");
  }
  setTimeout(poll, POLL_MS);
}

function keyAction(event) {
  if (isShortcut(event, "z")) return () => act({ type: event.shiftKey ? "redo" : "undo" });
  if (isShortcut(event, "y")) return () => act({ type: "redo" });
  if (event.ctrlKey || event.metaKey) return null;
  if (event.key.startsWith("Arrow") && event.target.matches("[type=range]:not(#position)")) return null;
  const stride = event.shiftKey ? 10 : 1;
  const isOnButton = event.target.matches("button, a, summary, [type=checkbox]");
  const presses = (id) => !$(id).hidden && (() => $(id).click());
  const sizes = { "[": () => resize(0.8), "]": () => resize(1.25) }; // some keyboards need Alt for these
  if (event.altKey) return sizes[event.key];
  return {
    ...sizes,
    " ": !isOnButton && presses("play"),
    k: presses("play"),
    Enter: !isOnButton && presses("accept"),
    x: presses("leave"),
    i: presses("first"),
    o: presses("last"),
    d: presses("trouble"),
    n: addObject,
    h: hide,
    s: selected() && (() => select(shown.objects[(shown.objects.indexOf(selected()) + 1) % shown.objects.length])),
    "+": presses("zoom-in"),
    "=": presses("zoom-in"),
    "-": presses("zoom-out"),
    0: () => zoomBy(0),
    ArrowLeft: () => step(-stride),
    ArrowRight: () => step(stride),
    ",": () => step(-1),
    ".": () => step(1),
    ArrowUp: () => step((marked(state).findLast((at) => at < index) ?? index) - index),
    ArrowDown: () => step((marked(state).find((at) => at > index) ?? index) - index),
    Home: () => step(-index),
    End: () => step(state.count),
    Delete: $("clear").onclick,
  }[event.key];
}

listen(act, (event) => panning(event) ?? painting(event, selected()?.colour, (stroke) => act({ type: "stroke", stroke })));
watchView(() => {
  showMarks();
  refresh("detail");
});
for (const type of ["undo", "redo", "clear"]) $(type).onclick = () => act({ type });
for (const side of ["first", "last"]) $(side).onclick = () => setRange(side);
$("new").onclick = addObject;
$("finder").onsubmit = findAll;
$("cancel").onclick = () => command({ type: "cancel", index });
$("export").onclick = () => command({ type: "export", index: shown.index ?? index, ...wanted(state) });
$("accept").onclick = () => judge("accept");
$("leave").onclick = () => judge("leave");
$("play").onclick = () => setPlaying(!playing);
$("previous").onclick = () => step(-1);
$("next").onclick = () => step(1);
$("position").oninput = () => step($("position").valueAsNumber - index);
$("trouble").onclick = () => {
  const trouble = nextTrouble(state, index);
  select(trouble);
  step(trouble.at - index);
};
// After a mouse click, the keys are still the editor's.
addEventListener("click", (event) => event.detail && event.target.closest("button, summary, [type=range], [type=checkbox]")?.blur(), true);
addEventListener("keydown", (event) => {
  const action = state && !isTyping(event) && keyAction(event);
  if (!action) return;
  event.preventDefault();
  action();
});
poll();
