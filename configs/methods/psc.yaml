# The thesis's preliminary spectral clustering.
stages:
  - use: ncut
    set: {segment.method: psc}
