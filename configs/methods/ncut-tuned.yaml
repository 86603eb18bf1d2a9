# ncut with the values that tune-ncut-wide found on MSRA10K; see docs/tuning.md.
stages:
  - use: ncut
    set:
      segment.features: lab
      segment.radius: 40
      segment.sigma_i: 0.005378
      segment.sigma_d: 301.4
