# enhanced beyond the thesis's ranges, under its protocol, on a psc step that does not split off stray pixels.
pipeline: enhanced
set: {segment.features: lab, segment.normalised: true, segment.sigma_color: 0.06, segment.sigma_space: 8}
objective: {protocol: thesis}
parameters:
  segment.radius: {low: 10, high: 40}
  segment.sigma_i: {low: 0.001, high: 0.03, log: true}
  segment.sigma_d: {low: 10, high: 1000, log: true}
  segment.alpha: {low: 1.01, high: 10, log: true}
