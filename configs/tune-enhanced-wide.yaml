# enhanced beyond the thesis's ranges, under its protocol. Its psc step is searched as well.
pipeline: enhanced
objective: {protocol: thesis}
parameters:
  segment.radius: {low: 10, high: 50}
  segment.sigma_i: {low: 0.003, high: 0.5, log: true}
  segment.sigma_d: {low: 10, high: 1000, log: true}
  segment.alpha: {low: 1.01, high: 10, log: true}
  segment.sigma_color: {low: 0.01, high: 0.5, log: true}
  segment.sigma_space: {low: 1, high: 50, log: true}
  segment.split:
