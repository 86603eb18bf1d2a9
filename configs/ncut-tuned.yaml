# ncut with the values that tune-ncut-wide found on MSRA10K; see docs/tuning.md.
stages:
  - capture: {source: demo}
  - resize: {size: 50}
  - segment: {method: ncut, features: lab, radius: 40, sigma_i: 0.005378, sigma_d: 301.4}
  - align
  - smooth
  - upscale
  - render
  - web
