# psc with the values that tune-psc-wide found on MSRA10K; see docs/tuning.md.
stages:
  - capture: {source: demo}
  - resize: {size: 50}
  - segment: {method: psc, sigma_knn: 0.5, sigma_color: 0.1472, sigma_space: 47.93, neighbours: 137, normalised: true}
  - align
  - smooth
  - upscale
  - render
  - web
