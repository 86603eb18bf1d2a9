# The camera, in a browser page.
stages:
  - capture: {source: camera, width: 1280, height: 720}
  - use: people
  - follow: {active: false}
  - render
  - web: {mirror_preview: true}
