// Where the input's pixels are on the screen.
import { $, element } from "./dom.js";

const canvas = $("picture");

// The picture is centred in the canvas's box, with bars on two sides.
export function frame() {
  const box = canvas.getBoundingClientRect();
  const [width, height] = [+canvas.dataset.width, +canvas.dataset.height];
  const scale = Math.min(box.width / width, box.height / height);
  return { box, width, height, scale, flip: canvas.classList.contains("mirrored") ? -1 : 1 };
}

export function pixelAt({ clientX, clientY }) {
  const { box, width, height, scale, flip } = frame();
  const x = (flip * (clientX - box.left - box.width / 2)) / scale + width / 2;
  return [x, (clientY - box.top - box.height / 2) / scale + height / 2].map(Math.floor);
}

// From the corner of the screen.
export function offsetOf([x, y]) {
  const { box, width, height, scale, flip } = frame();
  const screen = $("screen").getBoundingClientRect();
  const [left, top] = [box.left - screen.left + box.width / 2, box.top - screen.top + box.height / 2];
  return [left + scale * flip * (x - width / 2), top + scale * (y - height / 2)];
}

// At the middle of the pixel [x, y], or over the box [x, y, width, height].
export function placed(node, [x, y, wide, high]) {
  const { scale, flip } = frame();
  const [left, top] = offsetOf(wide === undefined ? [x + 0.5, y + 0.5] : [flip < 0 ? x + wide : x, y]);
  Object.assign(node.style, { left: `${left}px`, top: `${top}px` });
  if (wide !== undefined) Object.assign(node.style, { width: `${scale * wide}px`, height: `${scale * high}px` });
  return node;
}

export const mark = (className, at, ...children) => placed(element("span", { className }, ...children), at);
