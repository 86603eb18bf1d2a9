# enhanced with the values that tune-enhanced-wide found on MSRA10K; see docs/tuning.md.
stages:
  - capture: {source: demo}
  - resize: {size: 50}
  - segment: {method: enhanced, features: lab, normalised: true, sigma_color: 0.06, sigma_space: 8, radius: 31, sigma_i: 0.005269, sigma_d: 253.3, alpha: 1.01}
  - align
  - smooth
  - upscale
  - render
  - web
