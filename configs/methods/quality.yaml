# A surer subject and finer edges, for several times the work: enhstream segment IN -o OUT --method quality
stages:
  - use: guided
    set:
      resize.size: 400
      motion.speed: 1
      saliency.mirror_too: true
      segment.closer_look: true
      segment.patches: 1200
      segment.sigma_space: 3.8
      segment.smoothness: 4
      upscale.still_size: 1600
      upscale.video_size: 800
      upscale.mirror_too: true
      upscale.reach: 0.05
