# Several segments, by a k-way normalised cut.
stages:
  - use: kmeans
    set:
      resize.size: 50
      segment.method: kway
