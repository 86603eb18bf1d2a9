format: 1
stages:
  - capture: {source: /tmp/clips/two.mp4}
  - resize: {size: 128}
  - segment:
      method: people
      choices:
        - frame: 2
          points:
            - [37.0, 60.0]
          afresh: true
        - frame: 6
          points:
            - [120.0, 46.0]
          mask: /tmp/clips/two-edit/keys/00006-aefd95bb.png
  - align
  - upscale: {sharpness: 2.5, hair: 2, plain_backdrop: true}
  - render
  - web
