# A normalised cut, with the thesis's parameters.
stages:
  - resize: {size: 50}
  - segment: {method: ncut}
  - align
  - smooth
  - upscale
