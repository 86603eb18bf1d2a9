// Draws frames on a canvas, whose dataset then holds the frame's index and the input's size.
const RETRY_MS = 1000;
const FINISHED = 4000;

// Without a `style`, the room is hidden. `onRefused(why)` is called in place of a frame that cannot be shown in
// that style, and `onLost(finished)` when a connection ends. `at` is the path of another page's frames.
export function play(canvas, options) {
  const { at = "", style, onFrame, onRefused, onLost } = options;
  const address = new URL(`${at}frames`, location);
  address.protocol = address.protocol.replace("http", "ws");
  if (style) address.searchParams.set("style", style);
  const socket = new WebSocket(address);
  const ask = () => socket.readyState === WebSocket.OPEN && socket.send("next");
  let drawing = Promise.resolve();
  socket.binaryType = "arraybuffer";
  socket.onopen = ask;
  // A hidden tab gets no animation frames, so it stops asking and costs nothing.
  socket.onmessage = ({ data }) => {
    const shown = typeof data === "string" ? drawing.then(() => onRefused(data)) : draw(canvas, data).then(onFrame);
    drawing = shown.finally(() => requestAnimationFrame(ask));
  };
  socket.onclose = ({ code }) => {
    drawing.finally(() => onLost(code === FINISHED));
    setTimeout(() => play(canvas, options), RETRY_MS);
  };
}

// Returns the packet's header.
export async function draw(canvas, packet) {
  const start = 4 + new DataView(packet).getUint32(0);
  const header = JSON.parse(new TextDecoder().decode(packet.slice(4, start)));
  const { jpeg, index, width, height } = header;
  const files = [packet.slice(start, start + jpeg), packet.slice(start + jpeg)].filter((file) => file.byteLength);
  const [colours, stencil] = await Promise.all(files.map((file) => createImageBitmap(new Blob([file]))));
  if (canvas.width !== colours.width || canvas.height !== colours.height) {
    Object.assign(canvas, { width: colours.width, height: colours.height });
  }
  const context = canvas.getContext("2d");
  for (const [bitmap, operation] of [[colours, "copy"], [stencil, "destination-in"]]) {
    if (!bitmap) continue;
    context.globalCompositeOperation = operation;
    context.drawImage(bitmap, 0, 0);
    bitmap.close();
  }
  Object.assign(canvas.dataset, { index, width, height });
  return header;
}
