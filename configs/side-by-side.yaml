# Two inputs next to each other: enhstream run side-by-side -i LEFT -i RIGHT -o both.mp4
stages:
  - capture: {name: right, source: demo}
  - capture: {source: demo}       # the last source is the clock, and gives the sound
  - combine: {layout: beside, with: {other: right}}
  - web
