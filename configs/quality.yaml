# Finer edges, for several times the work: enhstream segment IN -o OUT --method quality
stages:
  - capture: {source: demo}
  - resize: {size: 400}
  - motion: {speed: 1}
  - saliency: {every: 1, mirror_too: true}
  - segment: {method: guided, closer_look: true, patches: 1200, sigma_space: 2.3, smoothness: 4}
  - align
  - smooth
  - upscale: {passes: 2}
  - render
  - web
