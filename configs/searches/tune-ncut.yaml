# The thesis's search for ncut: its ranges, under its protocol.
pipeline: ncut
objective: {protocol: thesis}
parameters:
  segment.radius: {low: 1, high: 20}
  segment.sigma_i: {low: 0.001, high: 0.5, log: true}
  segment.sigma_d: {low: 1, high: 20, log: false}
