// Clicks and boxes on the picture, and marks drawn over it. All are in the input's pixels.
import { $, element, isTyping } from "./dom.js";

const LEAST_DRAG = 8;
const FINGER = 32; // a thinner box is a swipe
const HINTS = {
  choose: "Click a thing to make it the subject, or drag a box around it.",
  add: "Click a part that is missing. Shift or the right button removes.",
  remove: "Click a part that should go. Shift or the right button adds.",
};

const canvas = $("picture");
const isMirrored = () => canvas.classList.contains("mirrored");
let tool = "add";

// The picture is centred in the canvas's box, with bars on two sides.
function frame() {
  const box = canvas.getBoundingClientRect();
  const [width, height] = [+canvas.dataset.width, +canvas.dataset.height];
  const scale = Math.min(box.width / width, box.height / height);
  return { box, width, height, scale, flip: isMirrored() ? -1 : 1 };
}

function pixelAt({ clientX, clientY }) {
  const { box, width, height, scale, flip } = frame();
  const x = (flip * (clientX - box.left - box.width / 2)) / scale + width / 2;
  return [x, (clientY - box.top - box.height / 2) / scale + height / 2].map(Math.floor);
}

// A mark at [x, y], or a box at [x, y, width, height].
export function mark(className, [x, y, wide = 0, high = 0], ...children) {
  const { box, width, height, scale, flip } = frame();
  const made = element("span", { className }, ...children);
  made.style.left = `${box.width / 2 + scale * flip * (x + (flip < 0 ? wide : 0) - width / 2)}px`;
  made.style.top = `${box.height / 2 + scale * (y - height / 2)}px`;
  if (wide || high) Object.assign(made.style, { width: `${scale * wide}px`, height: `${scale * high}px` });
  return made;
}

export function useTool(name) {
  tool = name;
  for (const button of $("tools").children) button.setAttribute("aria-pressed", button.id === name);
  $("hint").textContent = HINTS[name];
}

// `onChoice` gets a command for the server.
export function listen(onChoice) {
  let start, band;
  const spanned = (event) => {
    const { width, height } = frame();
    const ends = [start, event].map(pixelAt);
    const [xs, ys] = [width, height].map((size, axis) => ends.map((end) => Math.min(size, Math.max(0, end[axis]))));
    return [Math.min(...xs), Math.min(...ys), Math.abs(xs[0] - xs[1]), Math.abs(ys[0] - ys[1])];
  };
  const isDrag = (event) => Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY) > LEAST_DRAG;
  const forget = () => {
    band?.remove();
    start = band = null;
  };

  canvas.oncontextmenu = (event) => $("tools").hidden || event.preventDefault();
  canvas.onpointercancel = forget;
  canvas.onpointerdown = (event) => {
    if ($("tools").hidden || !canvas.dataset.width) return;
    start = event;
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = (event) => {
    band?.remove();
    if (start && isDrag(event)) $("screen").append((band = mark("box", spanned(event))));
  };
  canvas.onpointerup = (event) => {
    if (!start) return;
    const [x, y] = pixelAt(start);
    const { width, height, scale } = frame();
    const opposite = start.shiftKey || start.button === 2;
    if (isDrag(event)) {
      const box = spanned(event);
      const least = event.pointerType === "touch" ? FINGER / scale : 0;
      if (box[2] > least && box[3] > least) onChoice({ type: "box", box });
    } else if (x >= 0 && y >= 0 && x < width && y < height) {
      const subject = (tool !== "remove") !== opposite;
      onChoice({ type: "click", x, y, subject, afresh: subject && tool === "choose" });
    }
    forget();
  };

  for (const button of $("tools").children) button.onclick = () => useTool(button.id);
  addEventListener("keydown", (event) => {
    const button = $("tools").children[event.key - 1];
    if (button && !isTyping(event) && !event.ctrlKey && !event.metaKey && !event.altKey) button.click();
  });
  useTool(tool);
}
