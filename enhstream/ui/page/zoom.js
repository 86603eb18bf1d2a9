// Zoom and pan. The canvas is enlarged at once, and the part in view is then laid over it as it is at full size.
import { $, setText } from "./dom.js";
import { frame, pixelAt, placed } from "./geometry.js";
import { tool } from "./pointer.js";

const STEP = 1.5;
const LARGEST_PIXEL = 40;

const [canvas, detail] = [$("picture"), $("detail")];
let zoom = 1;
let shift = [0, 0];
let covered; // the window that `detail` shows
let onMove;

function settle() {
  const { width, height } = frame();
  const room = [canvas.clientWidth, canvas.clientHeight];
  const scale = zoom * Math.min(room[0] / width, room[1] / height);
  const slack = [width, height].map((size, axis) => Math.max(0, (size * scale - room[axis]) / 2) || 0);
  shift = shift.map((by, axis) => Math.max(-slack[axis], Math.min(slack[axis], by)));
  canvas.style.transform = zoom > 1 ? `translate(${shift[0]}px, ${shift[1]}px) scale(${zoom})` : "";
  setText($("fit"), zoom > 1 ? `${Math.round(100 * scale)}%` : "Fit");
  detail.hidden ||= zoom === 1;
  detail.classList.toggle("coarse", scale >= 2);
  if (covered) placed(detail, covered);
}

// What is under the pointer stays there.
export function zoomBy(factor, pointer) {
  const { scale } = frame();
  if (!canvas.dataset.width) return;
  const screen = $("screen").getBoundingClientRect();
  const fixed = pointer ? [pointer.clientX - screen.left - screen.width / 2, pointer.clientY - screen.top - screen.height / 2] : [0, 0];
  const next = Math.max(1, zoom * Math.min(factor, LARGEST_PIXEL / scale));
  shift = shift.map((by, axis) => fixed[axis] + ((by - fixed[axis]) * next) / zoom);
  zoom = next;
  settle();
  onMove();
}

// A gesture, for the middle button or the Pan tool.
export function panning(start) {
  if (start.button !== 1 && tool !== "pan") return null;
  start.preventDefault();
  const from = shift;
  const move = ({ clientX, clientY }) => {
    shift = [from[0] + clientX - start.clientX, from[1] + clientY - start.clientY];
    settle();
    onMove();
  };
  return { move };
}

// Of the frame that `query` names. Without one, as while a clip plays, there is none.
export async function showDetail(query) {
  settle();
  let bitmap, window;
  if (query && zoom > 1) {
    const { width, height } = frame();
    const { left, top, right, bottom } = $("screen").getBoundingClientRect();
    const [x, y] = pixelAt({ clientX: left, clientY: top }).map((at) => Math.max(0, at));
    const [endX, endY] = pixelAt({ clientX: right, clientY: bottom });
    window = [x, y, Math.min(width, endX + 1) - x, Math.min(height, endY + 1) - y];
    const response = await fetch(`detail?${query}&window=${window}`).catch(() => null);
    bitmap = response?.ok && (await createImageBitmap(await response.blob()));
  }
  detail.hidden = !bitmap;
  if (!bitmap) return;
  Object.assign(detail, { width: bitmap.width, height: bitmap.height }).getContext("2d").drawImage(bitmap, 0, 0);
  bitmap.close();
  detail.dataset.window = covered = window;
  settle();
}

// `moved()` is called when another part of the picture is in view.
export function watchView(moved) {
  onMove = moved;
  $("zoom-in").onclick = () => zoomBy(STEP);
  $("zoom-out").onclick = () => zoomBy(1 / STEP);
  $("fit").onclick = () => zoomBy(zoom > 1 ? 0 : Math.max(1 / frame().scale, STEP));
  const onWheel = (event) => {
    event.preventDefault();
    const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
    zoomBy(Math.exp(-pixels / (event.ctrlKey ? 100 : 400)), event); // with Ctrl, it is a touchpad's pinch
  };
  canvas.addEventListener("wheel", onWheel, { passive: false });
  new ResizeObserver(() => zoomBy(1)).observe(canvas);
}
