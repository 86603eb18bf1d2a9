// The tools, and clicks and boxes on the picture. All are in the input's pixels.
import { $, isTyping } from "./dom.js";
import { frame, mark, pixelAt } from "./geometry.js";

const LEAST_DRAG = 8;
const FINGER = 32; // a thinner box is a swipe
const HINTS = {
  choose: "Click a thing to choose it, or drag a box around it.",
  add: "Click a part that is missing. Shift or the right button removes.",
  remove: "Click a part that should go. Shift or the right button adds.",
  brush: "Paint what is missing. Shift or the right button erases.",
  eraser: "Paint over what should go. Shift or the right button brushes.",
  pan: "Drag the zoomed picture. With any tool, the wheel zooms and the middle button pans.",
};

const canvas = $("picture");
let subject;
export let tool = "choose";

export const isOpposite = (event) => event.shiftKey || event.button === 2;

export function useTool(name) {
  tool = document.body.dataset.tool = name;
  for (const button of $("tools").children) button.setAttribute("aria-pressed", button.id === name);
  $("hint").textContent = HINTS[name];
}

// The first click on an object chooses it, and later ones mend it. `which` tells one object from another.
export function suggestTool(which, isChosen) {
  const before = subject ?? `${which} false`;
  subject = `${which} ${isChosen}`;
  if (subject === before) return;
  if (isChosen && tool === "choose") useTool("add");
  if (!isChosen && (tool === "add" || tool === "remove")) useTool("choose");
}

// `onChoice` gets a command for the server. `gestureFor(event)` may take a drag over, with `{ move, end, cancel }`.
export function listen(onChoice, gestureFor = () => null) {
  let gesture;
  const finish = (how) => (event) => {
    gesture?.[how]?.(event);
    gesture = null;
  };
  canvas.oncontextmenu = (event) => $("tools").hidden || event.preventDefault();
  canvas.onpointerdown = (event) => {
    if ($("tools").hidden || !canvas.dataset.width) return;
    gesture?.cancel?.();
    gesture = gestureFor(event) ?? (event.button === 1 ? null : choosing(event, onChoice));
    canvas.setPointerCapture(event.pointerId);
  };
  canvas.onpointermove = (event) => gesture?.move(event);
  canvas.onpointerup = finish("end");
  canvas.onpointercancel = finish("cancel");

  for (const button of $("tools").children) button.onclick = () => useTool(button.id);
  addEventListener("keydown", (event) => {
    const button = $("tools").children[event.key - 1];
    if (button && !isTyping(event) && !event.ctrlKey && !event.metaKey && !event.altKey) button.click();
  });
  useTool(tool);
}

function choosing(start, onChoice) {
  let band;
  const [x, y] = pixelAt(start);
  const cancel = () => band?.remove();
  const isDrag = (event) => Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY) > LEAST_DRAG;
  const spanned = (event) => {
    const { width, height } = frame();
    const ends = [[x, y], pixelAt(event)];
    const [xs, ys] = [width, height].map((size, axis) => ends.map((end) => Math.min(size, Math.max(0, end[axis]))));
    return [Math.min(...xs), Math.min(...ys), Math.abs(xs[0] - xs[1]), Math.abs(ys[0] - ys[1])];
  };
  const move = (event) => {
    cancel();
    if (isDrag(event)) $("screen").append((band = mark("box", spanned(event))));
  };
  const chosen = (choice) => {
    if (choice.afresh || choice.box) useTool("add");
    onChoice(choice);
  };
  const end = (event) => {
    cancel();
    const { width, height, scale } = frame();
    if (isDrag(event)) {
      const box = spanned(event);
      const least = event.pointerType === "touch" ? FINGER / scale : 0;
      if (box[2] > least && box[3] > least) chosen({ type: "box", box });
    } else if (x >= 0 && y >= 0 && x < width && y < height) {
      const subject = (tool !== "remove") !== isOpposite(start);
      chosen({ type: "click", x, y, subject, afresh: subject && tool === "choose" });
    }
  };
  return { move, end, cancel };
}
