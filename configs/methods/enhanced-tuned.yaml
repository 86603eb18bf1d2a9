# enhanced with the values that tune-enhanced-wide found on MSRA10K; see docs/tuning.md.
stages:
  - use: enhanced
    set:
      segment.features: lab
      segment.normalised: true
      segment.sigma_color: 0.06
      segment.sigma_space: 8
      segment.radius: 31
      segment.sigma_i: 0.005269
      segment.sigma_d: 253.3
      segment.alpha: 1.01
