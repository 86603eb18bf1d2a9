# Several segments, by k-medoids on colour and position.
stages:
  - capture: {source: demo}
  - resize: {size: 100}
  - segment: {method: kmedoids}
  - align
  - smooth
  - upscale
  - render: {style: labels}
  - web
