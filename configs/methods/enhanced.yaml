# The thesis's enhanced normalised cut: ncut, steered by psc.
stages:
  - use: ncut
    set: {segment.method: enhanced}
