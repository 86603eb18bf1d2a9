// The picture alone. It turns transparent when frames stop, so that a call never shows a frozen face.
import { play } from "./player.js";

const canvas = document.getElementById("picture");
const clear = () => canvas.getContext("2d").clearRect(0, 0, canvas.width, canvas.height);
const fixed = new URLSearchParams(location.search).get("style");
let lastStyle; // a restarted run may begin with a style that shows the room
let timer;

play(canvas, {
  style: () => fixed ?? lastStyle,
  onFrame({ style, patience }) {
    lastStyle = style;
    clearTimeout(timer);
    if (patience) timer = setTimeout(clear, 1000 * patience);
  },
  onLost: clear,
});
