# As many segments as the density of colour and position has peaks.
stages:
  - use: kmeans
    set: {segment.method: meanshift}
