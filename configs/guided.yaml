# The default method: enhstream segment IN -o OUT
stages:
  - capture: {source: demo}
  - resize: {size: 200}
  - motion
  - saliency
  - segment: {method: guided}
  - align
  - smooth
  - upscale
  - render
  - web
