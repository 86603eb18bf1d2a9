# A drawn hand in place of a camera, in a browser page.
stages:
  - capture: {source: demo, live: true}
  - use: guided
  - render
  - web
