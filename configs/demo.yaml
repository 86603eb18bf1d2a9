# A drawn hand in place of a camera, in a browser page.
stages:
  - capture: {source: demo, live: true}
  - resize: {size: 200}
  - motion
  - saliency
  - segment: {method: guided}
  - align
  - smooth
  - upscale
  - render
  - web
