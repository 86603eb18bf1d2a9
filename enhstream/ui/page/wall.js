// Every pipeline of a group, each as a tile that leads to its own console.
import { $, element, setText } from "./dom.js";
import { play } from "./player.js";

const POLL_MS = 500;
const tiles = new Map();

function tileFor({ name, console }) {
  const canvas = element("canvas", { role: "img", ariaLabel: `The picture of ${name}`, width: 16, height: 9 });
  const words = element("small");
  const view = console ? canvas : element("p", {}, "It has no web output.");
  const tile = element("a", console ? { href: console } : {}, view, element("b", {}, name), words);
  const clear = () => canvas.getContext("2d").clearRect(0, 0, canvas.width, canvas.height);
  if (console) play(canvas, { at: console, style: "console", onFrame() {}, onRefused: clear, onLost() {} });
  $("tiles").append(tile);
  return { tile, words };
}

function show(pipelines) {
  for (const pipeline of pipelines) {
    if (!tiles.has(pipeline.name)) tiles.set(pipeline.name, tileFor(pipeline));
    const { tile, words } = tiles.get(pipeline.name);
    const { ended, trouble, fps } = pipeline;
    tile.dataset.tile = ended?.startsWith("Failed") ? "failed" : ended ? "ended" : trouble ? "waiting" : "live";
    setText(words, ended ?? trouble ?? `${fps.toFixed(0)} fps`);
  }
  const running = pipelines.filter(({ ended }) => !ended).length;
  document.body.dataset.state = running ? "live" : "ended";
  setText($("status"), `${running} of ${pipelines.length} running`);
}

async function poll() {
  try {
    show(await (await fetch("state")).json());
  } catch {
    document.body.dataset.state = "lost";
    setText($("status"), "enhstream cannot be reached");
    for (const { words } of tiles.values()) setText(words, "");
  }
  setTimeout(poll, POLL_MS);
}

poll();
