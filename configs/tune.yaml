# The default pipeline's main parameters: enhstream tune --data DATASET --out DIR
pipeline: guided
parameters:
  segment.bias: {low: 0.05, high: 3}
  segment.sigma_color: {low: 1, high: 15}
  segment.cut_weight:
  segment.color_weight: {low: 0, high: 1.5}
  segment.smoothness: {low: 0, high: 10}
  segment.closer_look:
  upscale.trust:
