# Segment what `camera-host` sends.
stages:
  - receive: {address: "tcp://127.0.0.1:5555"}  # on another machine: "tcp://HOST:5555", with keys: DIR
  - use: people
  - render
  - web
