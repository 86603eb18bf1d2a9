import { buttons } from "./controls.js";
import { $, element, isShortcut, isTyping, setText } from "./dom.js";
import { draw } from "./player.js";
import { listen, mark, useTool } from "./pointer.js";
import { command, get, showError } from "./server.js";

const POLL_MS = 250;
const FORMATS = { frames: "PNG frames", jsonl: "Measurements", apng: "APNG" };

let state = null;
let index = 0;
let style = "overlay";
let isStyleSuggested = false; // by a format, and not chosen by the user
let styles;
let shown = {}; // the header of the picture in view
let playing = null; // when and where it began
let isFetching = false;
let isStale = true;

// One request at a time, and always for the newest wish, so that scrubbing never queues.
async function refresh() {
  isStale = true;
  if (isFetching) return;
  isFetching = true;
  while (isStale) {
    isStale = false;
    const asked = index;
    const response = await fetch(`frame?index=${asked}&style=${style}`).catch(() => null);
    if (!response) continue;
    if (response.ok) shown = await draw($("picture"), await response.arrayBuffer());
    else shown = { index: asked, final: true, version: state.version, fault: await response.text() };
    if (shown.fault) blank($("picture"), asked);
    setText($("fault"), shown.fault ?? "");
    $("picture").dataset.final = shown.final;
    showPlace();
  }
  isFetching = false;
}

// Nothing of the last picture stays, to be seen or clicked.
function blank(canvas, index) {
  canvas.getContext("2d").clearRect(0, 0, canvas.width, canvas.height);
  Object.assign(canvas.dataset, { index, width: "", height: "" });
}

function showPlace() {
  const { points = [], not_points = [], box } = shown.marks ?? {};
  const dots = [...points.map((at) => mark("on", at)), ...not_points.map((at) => mark("off", at))];
  $("marks").replaceChildren(...(box ? [mark("box", box)] : []), ...dots);
  const seconds = index / state.rate;
  const clock = `${Math.floor(seconds / 60)}:${(seconds % 60).toFixed(2).padStart(5, "0")}`;
  const place = [`${shown.index + 1} of ${state.count}`, shown.name].filter(Boolean).join(" · ");
  setText($("where"), state.kind === "clip" ? `${clock} · frame ${index}` : place);
  showLabel();
}

function showLabel() {
  const label = state.states?.[shown.index] ?? "untouched";
  setText($("label"), ($("label").dataset.label = label));
  $("clear").disabled = !(shown.marks || label !== "untouched" || state.keys.includes(shown.index));
  $("accept").disabled = shown.index === undefined || shown.fault;
}

function go(to) {
  index = $("position").value = Math.max(0, Math.min(state.count - 1, to));
  refresh();
}

function setPlaying(plays) {
  if (plays && index === state.count - 1) go(0);
  const run = (playing = plays ? { began: performance.now(), from: index } : null);
  $("play").textContent = plays ? "Pause" : "Play";
  const tick = () => {
    if (playing !== run) return;
    const due = run.from + Math.floor(((performance.now() - run.began) / 1000) * state.rate);
    if (due !== index) go(due);
    if (due >= state.count - 1) setPlaying(false);
    else requestAnimationFrame(tick);
  };
  if (plays) tick();
}

function step(by) {
  setPlaying(false);
  go(index + by);
}

// A command is for the picture that the user sees, which may be a little behind the one asked for.
async function act(body) {
  setPlaying(false);
  if (shown.index === undefined) return null;
  const answer = await command({ ...body, index: shown.index });
  go(answer?.index ?? index);
  return answer;
}

async function judge(type) {
  if (await act({ type })) step(1);
}

function useStyle(chosen, isSuggested) {
  styles.show((style = chosen));
  isStyleSuggested = isSuggested;
  if (shown.index !== undefined) refresh();
}

// What is exported is what is seen, so a style and a format that do not suit each other never stand together.
function suitStyle() {
  const hasAlpha = state.alpha[$("format").value];
  if (hasAlpha && (style === "overlay" || isStyleSuggested)) useStyle("cutout", true);
  if (hasAlpha === false && style === "cutout") useStyle("replace", true);
}

function suitFormat() {
  if (style === "cutout" && state.alpha[$("format").value] === false) $("format").value = state.formats.find((name) => state.alpha[name]);
}

function build() {
  for (const node of document.querySelectorAll("[data-only]")) node.hidden = node.dataset.only !== state.kind;
  styles = buttons({ choices: state.styles }, (chosen) => {
    useStyle(chosen, false);
    suitFormat();
  });
  styles.show(style);
  $("styles").replaceChildren(...styles.nodes);
  $("format").replaceChildren(...state.formats.map((value) => element("option", { value }, FORMATS[value] ?? value.toUpperCase())));
  $("name").textContent = document.title = state.name;
  $("folder").textContent = state.folder;
  $("timeline").hidden = state.count < 2 && state.kind === "clip";
  useTool(state.kind === "clip" && !state.keys.length ? "choose" : "add");
}

const marked = () => (state.states ? Object.keys(state.states).map(Number) : state.keys);

function showTimeline({ count, states, left = [] }) {
  const span = (className, from, to) => {
    const made = element("i", { className });
    Object.assign(made.style, { left: `${(100 * from) / (count - 1 || 1)}%`, width: `${(100 * (to - from)) / (count - 1 || 1)}%` });
    return made;
  };
  const pending = left.map(([from, to]) => span("pending", from, to));
  const marks = marked().map((at) => span(`key ${states?.[at].replace(" ", "-") ?? ""}`, at, at));
  $("spans").replaceChildren(...pending, ...marks);
  $("position").max = count - 1;
}

function showExport(run) {
  $("export").disabled = run?.running;
  $("cancel").hidden = $("progress").hidden = !run?.running;
  $("download").hidden = !run?.done || run.path.endsWith("-frames");
  if (!run) return;
  if (run.frames && run.total) Object.assign($("progress"), { max: run.total, value: run.frames });
  else $("progress").removeAttribute("value");
  $("download").download = run.path.split(/[\\/]/).at(-1);
  const progress = run.frames ? `Frame ${run.frames} of ${run.total ?? "?"}` : "Following your choices";
  setText($("exported"), run.running ? progress : run.done ? `Saved as ${run.path}` : (run.error ?? "Cancelled."));
}

function status({ kind, count, rated, keys, left, problem }) {
  if (problem) return ["waiting", problem];
  if (kind === "album") {
    if (rated < count) return ["waiting", `Looking for the least certain: ${rated} of ${count}`];
    const leftOut = marked().length - keys.length;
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
    if (mayBegin && !isFetching && (!shown.final || state.version > shown.version || state.problem !== before?.problem)) refresh();
    showLabel();
    showTimeline(state);
    showExport(state.export);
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

listen((choice) => {
  if (choice.afresh || choice.box) useTool("add");
  act(choice);
});
for (const type of ["undo", "redo", "clear"]) $(type).onclick = () => act({ type });
$("cancel").onclick = () => command({ type: "cancel", index });
$("format").onchange = suitStyle;
$("export").onclick = () => command({ type: "export", index: shown.index ?? index, style, format: $("format").value });
$("accept").onclick = () => judge("accept");
$("leave").onclick = () => judge("leave");
$("play").onclick = () => setPlaying(!playing);
$("previous").onclick = () => step(-1);
$("next").onclick = () => step(1);
$("position").oninput = () => step($("position").valueAsNumber - index);
// After a mouse click, the space bar is still to play and pause.
addEventListener("click", (event) => event.detail && event.target.closest("button")?.blur());
new ResizeObserver(() => shown.index !== undefined && showPlace()).observe($("picture"));
addEventListener("keydown", (event) => {
  if (!state || isTyping(event)) return;
  const stride = event.shiftKey ? 10 : 1;
  const isClip = state.kind === "clip";
  const toggle = isClip && (() => setPlaying(!playing));
  const isOnButton = event.target.matches("button, a");
  const action = isShortcut(event, "z")
    ? () => act({ type: event.shiftKey ? "redo" : "undo" })
    : isShortcut(event, "y")
      ? () => act({ type: "redo" })
      : !(event.ctrlKey || event.metaKey || event.altKey) &&
        {
          " ": !isOnButton && toggle,
          k: toggle,
          Enter: !isOnButton && !isClip && (() => $("accept").click()),
          x: !isClip && $("leave").onclick,
          ArrowLeft: () => step(-stride),
          ArrowRight: () => step(stride),
          ",": () => step(-1),
          ".": () => step(1),
          ArrowUp: () => step((marked().findLast((at) => at < index) ?? index) - index),
          ArrowDown: () => step((marked().find((at) => at > index) ?? index) - index),
          Home: () => step(-index),
          End: () => step(state.count),
          Delete: $("clear").onclick,
        }[event.key];
  if (!action) return;
  event.preventDefault();
  action();
});
poll();
