# The camera, in a browser page.
stages:
  - capture: {source: "camera:0", width: 1280, height: 720, mirror: true}
  - use: people
  - render
  - web
