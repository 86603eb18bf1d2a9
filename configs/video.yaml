# A video file to a video file: enhstream run video --input IN.mp4 --output OUT.mp4
stages:
  - capture: {source: demo}
  - resize: {size: 200}
  - motion
  - saliency
  - segment: {method: guided}
  - align
  - smooth
  - upscale
  - render
  - file: {path: out.mp4}
