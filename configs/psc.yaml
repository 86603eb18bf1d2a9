# The thesis's preliminary spectral clustering.
stages:
  - capture: {source: demo}
  - resize: {size: 50}
  - segment: {method: psc}
  - align
  - smooth
  - upscale
  - render
  - web
