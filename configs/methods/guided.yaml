# The default method: enhstream segment IN -o OUT
stages:
  - resize: {size: 200}           # longest side of the working picture
  - motion                        # what moves; also notices scene cuts
  - saliency: {every: 0}          # what stands out, at the start of each scene
  - segment: {method: guided}
  - align                         # the same thing keeps the same label as in the previous frame
  - smooth
  - upscale: {still_size: 800, plain_backdrop: true}  # a soft matte, at the size of the input
