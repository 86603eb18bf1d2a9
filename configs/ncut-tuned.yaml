# ncut with the values that tune-ncut-wide found on MSRA10K; see docs/tuning.md.
stages:
  - capture: {source: demo}
  - resize: {size: 50}
  - segment: {method: ncut, radius: 20, sigma_i: 0.006244, sigma_d: 69.29, features: color}
  - align
  - smooth
  - upscale
  - render
  - web
