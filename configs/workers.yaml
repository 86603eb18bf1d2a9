# The webcam pipeline, with its heavier stages in two processes of their own.
stages:
  - capture: {source: camera, width: 1280, height: 720}
  - use: people
    set: {motion.worker: cues, saliency.worker: cues, segment.worker: cut, align.worker: cut, smooth.worker: cut}
  - render
  - web: {mirror_preview: true}
