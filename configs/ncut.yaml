# A normalised cut, with the thesis's parameters.
stages:
  - capture: {source: demo}
  - resize: {size: 50}
  - segment: {method: ncut}
  - align
  - smooth
  - upscale
  - render
  - web
