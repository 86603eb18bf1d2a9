# psc beyond the thesis's ranges, under its protocol.
pipeline: psc
objective: {protocol: thesis}
parameters:
  segment.sigma_knn: {low: 0.5, high: 100, log: true}
  segment.sigma_color: {low: 0.005, high: 0.5, log: true}
  segment.sigma_space: {low: 1, high: 50, log: true}
  segment.neighbours: {low: 32, high: 400, log: true}
  segment.normalised:
