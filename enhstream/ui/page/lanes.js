// The timeline: a lane for each object of a clip, or one for a folder's pictures.
import { $, element } from "./dom.js";
import { coloured } from "./objects.js";

let drawn;

export function showLanes({ count, states, lanes, left = [], options }, objects, selected, onSelect) {
  const now = JSON.stringify([count, states, lanes, left, options, objects, selected?.id]);
  if (now === drawn) return;
  drawn = now;
  const share = (frames) => `${(100 * frames) / (count - 1 || 1)}%`;
  const span = (className, from, to = from) => {
    const made = element("i", { className });
    Object.assign(made.style, { left: share(from), width: share(to - from) });
    return made;
  };
  const lane = (object) => {
    const { keys = [], troubles = [] } = lanes[object.id] ?? {};
    const pending = left.map(([from, to]) => span("pending", from, to));
    const marks = [...pending, ...troubles.map((trouble) => span(...trouble)), ...keys.map((at) => span("key", at))];
    return coloured(element("div", { className: object.hidden ? "lane unseen" : "lane" }, ...marks), object.colour);
  };
  const judged = Object.entries(states ?? {}).map(([at, state]) => span(`key ${state.replace(" ", "-")}`, at));
  const rows = lanes && objects.length ? objects.map(lane) : [element("div", { className: "lane" }, ...judged)];
  $("spans").replaceChildren(...rows, span("outside", 0, options.first), span("outside", options.last ?? count - 1, count - 1));
  $("position").max = count - 1;

  // The names are made anew only when they change, or one could go from under a click.
  const names = JSON.stringify([objects.map(({ name }) => name), selected?.id]);
  if (names === $("lane-names").dataset.names) return;
  $("lane-names").dataset.names = names;
  const name = (object) => element("span", { className: object === selected ? "selected" : "", onclick: () => onSelect(object) }, object.name);
  $("lane-names").replaceChildren(...objects.map(name));
}

// The frames or pictures that ↑ and ↓ go to.
export const marked = ({ states, keys }) => (states ? Object.keys(states).map(Number) : keys);

// Where the next lost or doubtful stretch of the export begins, and whose it is. After the last comes the first.
export function nextTrouble({ lanes = {}, options: { first, last } }, index) {
  const all = Object.entries(lanes)
    .flatMap(([id, { troubles }]) => troubles.map(([, from, to]) => ({ id: +id, at: Math.max(from, first), to })))
    .filter(({ at, to }) => at <= Math.min(to, last ?? to))
    .sort((one, other) => one.at - other.at);
  return all.find(({ at }) => at > index) ?? all[0];
}
