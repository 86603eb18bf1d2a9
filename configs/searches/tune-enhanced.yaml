# The thesis's search for enhanced: its ranges, under its protocol.
pipeline: enhanced
objective: {protocol: thesis}
parameters:
  segment.sigma_i: {low: 0.001, high: 0.5, log: true}
  segment.sigma_d: {low: 1, high: 20, log: false}
  segment.alpha: {low: 1.01, high: 10, log: false}
