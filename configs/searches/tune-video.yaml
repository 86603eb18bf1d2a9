# The video pipeline: what counts as motion, and how much the past counts.
pipeline: video
objective: {flicker: 0.5}
trials: 30
parameters:
  motion.speed: {low: 0.1, high: 3, log: true}
  motion.noise: {low: 2, high: 25, log: true}
  saliency.every: {low: 1, high: 8}
  smooth.memory: {low: 0, high: 0.95}
  smooth.change: {low: 1, high: 30}
