# The video pipeline: what counts as motion, and how much the past counts.
pipeline: video
objective: {flicker: 0.5}
trials: 30
parameters:
  motion.speed: {low: 0.1, high: 3, log: true}
  motion.noise: {low: 2, high: 25, log: true}
  segment.background_rate: {low: 0.005, high: 0.3, log: true}
  smooth.memory: {low: 0, high: 0.95}
  smooth.change: {low: 1, high: 30}
