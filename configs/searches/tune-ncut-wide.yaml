# ncut beyond the thesis's ranges, under its protocol.
pipeline: ncut
set: {segment.features: lab}
objective: {protocol: thesis}
parameters:
  segment.radius: {low: 10, high: 40}
  segment.sigma_i: {low: 0.001, high: 0.03, log: true}
  segment.sigma_d: {low: 5, high: 1000, log: true}
