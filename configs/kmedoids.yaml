# Several segments, by k-medoids on colour and position.
stages:
  - capture: {source: demo}
  - resize: {size: 100}
  - segment: {method: kmedoids}
  - align
  - upscale
  - render: {style: labels}
  - web
