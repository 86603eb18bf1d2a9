# The camera through the enhanced normalised cut.
stages:
  - capture: {source: "camera:0", width: 1280, height: 720, mirror: true}
  - use: enhanced
  - render
  - web
