# Everyone near the camera: enhstream segment IN -o OUT --method people
stages:
  - use: guided                   # motion and saliency serve clicks, and the console's switch to guided
    set:
      resize.size: 256
      motion.speed: 0.65
      segment.method: people
      upscale.sharpness: 2.5
      upscale.hair: 2
