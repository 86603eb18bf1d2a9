# Several segments, by k-means on colour and position.
stages:
  - capture: {source: demo}
  - resize: {size: 100}
  - segment: {method: kmeans}
  - align
  - upscale
  - render: {style: labels}
  - web
