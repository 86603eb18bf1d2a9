# A presenter, cut out, in the corner of a video: enhstream run inset -i slides.mp4 -i camera --live
stages:
  - capture: {name: presenter, source: demo}
  - use: people
  - render: {style: cutout}
  - capture: {source: demo}       # the last source is the clock, and gives the sound
  - combine: {layout: bottom-right, scale: 0.4, with: {other: render}}
  - web
