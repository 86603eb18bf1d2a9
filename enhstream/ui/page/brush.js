// The brush and the eraser. A stroke is drawn wet until the server's picture has it.
import { $, element } from "./dom.js";
import { frame, offsetOf, pixelAt, placed } from "./geometry.js";
import { isOpposite, tool } from "./pointer.js";

const ERASER = "#ff7b72";

const ring = $("screen").appendChild(element("span", { id: "ring", hidden: true }));
const wet = new Set();
let pointer;

const paints = () => tool === "brush" || tool === "eraser";
const size = () => $("size").valueAsNumber;

export function showBrush() {
  $("size").nextElementSibling.textContent = `${size()} px`;
  ring.hidden = !pointer || !$("picture").dataset.width;
  if (!ring.hidden) placed(ring, [...pixelAt(pointer).map((at) => at + 0.5 - size() / 2), size(), size()]);
  const { clientWidth: width, clientHeight: height } = $("screen");
  const context = Object.assign($("wet"), wet.size ? { width, height } : { width: 1, height: 1 }).getContext("2d");
  for (const { stroke, colour } of wet) {
    Object.assign(context, { lineCap: "round", lineJoin: "round", lineWidth: stroke.size * frame().scale, strokeStyle: colour });
    context.beginPath();
    for (const [x, y] of [stroke.path[0], ...stroke.path]) context.lineTo(...offsetOf([x + 0.5, y + 0.5]));
    context.stroke();
  }
}

export function resize(factor) {
  $("size").value = (factor > 1 ? Math.ceil : Math.floor)(size() * factor);
  showBrush();
}

// A gesture, if the tool is one of these. `onStroke(stroke)` resolves once the stroke is shown.
export function painting(start, colour, onStroke) {
  if (!paints()) return null;
  const stroke = { path: [pixelAt(start)], size: size(), erase: (tool === "eraser") !== isOpposite(start) };
  const paint = { stroke, colour: stroke.erase ? ERASER : colour };
  const dry = () => {
    wet.delete(paint);
    showBrush();
  };
  const move = (event) => {
    const at = pixelAt(event);
    if (String(at) !== String(stroke.path.at(-1))) stroke.path.push(at);
  };
  wet.add(paint);
  showBrush();
  return { move, end: () => onStroke(stroke).finally(dry), cancel: dry };
}

$("size").oninput = showBrush;
for (const type of ["pointermove", "pointerleave"]) {
  $("screen").addEventListener(type, (event) => {
    pointer = type === "pointermove" && event.target === $("picture") ? event : null;
    if (paints()) showBrush();
  });
}
