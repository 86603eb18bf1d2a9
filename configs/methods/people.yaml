# Everyone near the camera: enhstream segment IN -o OUT --method people
stages:
  - resize: {size: 256}
  - segment: {method: people}
  - align
  - smooth
  - upscale: {still_size: 800, sharpness: 2.5, hair: 2, plain_backdrop: true}
