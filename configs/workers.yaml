# The webcam pipeline, with its heavier stages in two processes of their own.
stages:
  - capture: {source: camera, width: 1280, height: 720}
  - use: people
    set: {segment.worker: cut, align.worker: edges, smooth.worker: edges, upscale.worker: edges}
  - render
  - web: {mirror_preview: true}
