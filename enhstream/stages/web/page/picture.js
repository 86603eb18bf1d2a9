// The picture alone. A lost stream turns transparent, so that a broadcast never shows a frozen face.
import { play } from "./player.js";

const canvas = document.getElementById("picture");
play(canvas, () => canvas.getContext("2d").clearRect(0, 0, canvas.width, canvas.height));
