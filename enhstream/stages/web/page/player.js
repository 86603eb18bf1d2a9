// Draws the stream on a canvas, whose dataset then holds the frame's index and the input's size.
const RETRY_MS = 1000;

export function play(canvas, onLost = () => {}) {
  const socket = new WebSocket(new URL("frames", location).href.replace(/^http/, "ws"));
  const ask = () => socket.readyState === WebSocket.OPEN && socket.send("next");
  socket.binaryType = "arraybuffer";
  socket.onopen = ask;
  // A hidden tab gets no animation frames, so it stops asking and costs nothing.
  socket.onmessage = ({ data }) => draw(canvas, data).finally(() => requestAnimationFrame(ask));
  socket.onclose = () => {
    onLost();
    setTimeout(() => play(canvas, onLost), RETRY_MS);
  };
}

async function draw(canvas, packet) {
  const start = 4 + new DataView(packet).getUint32(0);
  const { jpeg, ...frame } = JSON.parse(new TextDecoder().decode(packet.slice(4, start)));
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
  Object.assign(canvas.dataset, frame);
}
