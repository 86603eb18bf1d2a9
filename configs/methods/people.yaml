# Everyone near the camera: enhstream segment IN -o OUT --method people
stages:
  - resize: {size: 256}
  - segment: {method: people}
  - align
  - smooth
  - upscale: {video_size: 256, hair: 2, plain_backdrop: true}
