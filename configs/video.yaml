# A video file to a video file: enhstream run video --input IN.mp4 --output OUT.mp4
stages:
  - capture: {source: demo}
  - use: guided
  - render
  - file: {path: out.mp4}
