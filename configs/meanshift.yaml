# As many segments as the density of colour and position has peaks.
stages:
  - capture: {source: demo}
  - resize: {size: 100}
  - segment: {method: meanshift}
  - align
  - upscale
  - render: {style: labels}
  - web
