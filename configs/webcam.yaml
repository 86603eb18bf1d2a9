# The camera, in a browser page.
stages:
  - capture: {source: "camera:0", width: 1280, height: 720, mirror: true}
  - resize: {size: 200}           # longest side of the working picture
  - motion                        # what moves; also notices scene cuts
  - saliency                      # what stands out
  - segment: {method: guided}
  - align                         # the same thing keeps the same label as in the previous frame
  - smooth
  - upscale                       # edge-aware, back to the size of the input
  - render
  - web
