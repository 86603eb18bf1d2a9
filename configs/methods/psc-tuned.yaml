# psc with the values that tune-psc-wide found on MSRA10K; see docs/tuning.md.
stages:
  - use: psc
    set:
      segment.sigma_knn: 0.5
      segment.sigma_color: 0.1472
      segment.sigma_space: 47.93
      segment.neighbours: 137
      segment.normalised: true
