# Segment a camera, and offer the result to any number of viewers:
#   enhstream view tcp://127.0.0.1:5555
stages:
  - capture: {source: camera, width: 1280, height: 720}
  - use: people
  - measure
  - render
  - send: {address: "tcp://127.0.0.1:5555"}  # for other machines: "tcp://*:5555", with keys: DIR
