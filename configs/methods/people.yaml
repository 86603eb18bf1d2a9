# Everyone near the camera: enhstream segment IN -o OUT --method people
stages:
  - resize: {size: 256}
  - saliency: {every: 0}          # for a model of your own, and the console's switch to guided
  - segment: {method: people}
  - align
  - smooth
  - upscale: {sharpness: 2.5, hair: 2, plain_backdrop: true}
