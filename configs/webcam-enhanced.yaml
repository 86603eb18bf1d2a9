# The camera through the enhanced normalised cut.
stages:
  - capture: {source: camera, width: 1280, height: 720}
  - use: enhanced
  - render
  - web: {mirror_preview: true}
