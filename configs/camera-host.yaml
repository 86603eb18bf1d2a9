# Only capture and send; `segment-host` does the rest. For a file, add --set send.lossless=true.
stages:
  - capture: {source: camera, width: 1280, height: 720}
  - send: {address: "tcp://127.0.0.1:5555", quality: 90}  # for another machine: "tcp://*:5555", with keys: DIR
