stages:
  - capture: {source: demo, live: true}
  - resize
  - motion
  - saliency
  - segment
  - grow: {pixels: 4, worker: extra}
  - upscale
  - render
  - web
