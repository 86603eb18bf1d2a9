# The default pipeline without its `motion` stage.
stages: [capture, resize, saliency, segment, align, smooth, upscale]
