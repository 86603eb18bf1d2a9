# The thesis's set-up for video, a normalised cut at size 25, with its labels kept from swapping.
stages:
  - capture: {source: demo}
  - resize: {size: 25}
  - segment: {method: ncut}
  - align
  - smooth
  - upscale
  - render
  - web
