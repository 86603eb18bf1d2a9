# Several segments, by a k-way normalised cut.
stages:
  - capture: {source: demo}
  - resize: {size: 50}
  - segment: {method: kway}
  - align
  - upscale
  - render: {style: labels}
  - web
