# The thesis's enhanced normalised cut: ncut, steered by psc.
stages:
  - capture: {source: demo}
  - resize: {size: 50}
  - segment: {method: enhanced}
  - align
  - smooth
  - upscale
  - render
  - web
