# The thesis's set-up for video, a normalised cut at size 25, with its labels kept from swapping.
stages:
  - use: ncut
    set: {resize.size: 25}
