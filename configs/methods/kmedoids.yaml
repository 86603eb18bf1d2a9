# Several segments, by k-medoids on colour and position.
stages:
  - use: kmeans
    set: {segment.method: kmedoids}
