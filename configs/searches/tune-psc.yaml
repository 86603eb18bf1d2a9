# The thesis's search for psc: its ranges, under its protocol.
pipeline: psc
objective: {protocol: thesis}
parameters:
  segment.sigma_knn: {low: 0.5, high: 10, log: false}
  segment.sigma_color: {low: 0.001, high: 0.1, log: true}
  segment.sigma_space: {low: 1, high: 10, log: false}
