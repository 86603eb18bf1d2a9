# Track waving hands. Whatever rests, such as the person behind them, is left out.
# For the measurements as a file: enhstream run hand --output web --output hands.jsonl
stages:
  - capture: {source: camera, width: 1280, height: 720}
  - use: guided
    set:
      segment.subject: moving
      align.most_parts: 2         # for more hands, raise it
      align.patience: 300         # hands that touch are one part meanwhile
  - measure: {least: 0.003}       # anything smaller is no hand
  - render
  - web: {mirror_preview: true}
