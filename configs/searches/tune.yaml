# The default pipeline's main parameters: enhstream tune --data DATASET --out DIR
pipeline: guided
parameters:
  segment.bias: {low: 0.02, high: 2}
  segment.sigma_color: {low: 0.5, high: 12}
  segment.cut_weight: {low: 0, high: 1.2}
  segment.color_weight: {low: 0, high: 1}
  segment.smoothness: {low: 0, high: 10}
  segment.closer_look:
  upscale.trust:
