# The thesis's whole chain: psc, the enhanced cut, confidence maps and a min-cut.
# For its single seeds, add --set confidence.seeds=single --set refine.plain=true
stages:
  - resize: {size: 50}
  - segment: {method: enhanced}
  - confidence: {map_size: 100}
  - refine
  - align
  - smooth
  - upscale
