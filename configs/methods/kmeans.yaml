# Several segments, by k-means on colour and position.
stages:
  - resize: {size: 100}
  - segment: {method: kmeans}
  - align
  - upscale
