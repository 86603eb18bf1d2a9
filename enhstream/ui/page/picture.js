// The picture alone. It turns transparent when frames stop, so that a call never shows a frozen face.
import { $, setText } from "./dom.js";
import { play } from "./player.js";

const canvas = $("picture");
let timer;

function clear(why = "") {
  canvas.getContext("2d").clearRect(0, 0, canvas.width, canvas.height);
  setText($("why"), why);
}

play(canvas, {
  style: new URLSearchParams(location.search).get("style"),
  onFrame({ patience }) {
    setText($("why"), "");
    clearTimeout(timer);
    if (patience) timer = setTimeout(clear, 1000 * patience);
  },
  onRefused(why) {
    clearTimeout(timer);
    clear(why);
  },
  onLost: () => clear(),
});
