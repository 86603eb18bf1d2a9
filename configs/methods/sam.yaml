# A large model on key frames: with the extra `sam`, enhstream segment IN -o OUT --method sam
stages:
  - resize: {size: 320}
  - motion: {speed: 0.8}
  - segment: {method: sam, cut_weight: 0.3, color_weight: 0.1, smoothness: 1}
  - align
  - smooth
  - upscale: {still_size: 800, video_size: 640, plain_backdrop: true}
