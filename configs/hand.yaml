# Track waving hands. Whatever rests, such as the person behind them, is left out.
# For the measurements as a file: enhstream run hand --output web --output hands.jsonl
stages:
  - capture: {source: camera, width: 1280, height: 720}
  - use: guided
    set: {segment.subject: moving}
  - measure
  - render
  - web: {mirror_preview: true}
