# enhanced with the values that tune-enhanced-wide found on MSRA10K; see docs/tuning.md.
stages:
  - capture: {source: demo}
  - resize: {size: 50}
  - segment: {method: enhanced, normalised: true, sigma_color: 0.06, sigma_space: 8, radius: 35, sigma_i: 0.007704, sigma_d: 591.2, alpha: 1.767, features: color}
  - align
  - smooth
  - upscale
  - render
  - web
