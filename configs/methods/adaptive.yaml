# The thesis's cut with its parameters chosen for each picture, and no network: --method adaptive
stages:
  - resize: {size: 130}
  - segment: {method: adaptive}
  - align
  - smooth
  - upscale
