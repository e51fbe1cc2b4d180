"""What only `LesionSegmenter(method=2)` needs. Saved models use its masks, so they never change."""
