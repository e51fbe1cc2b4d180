"""From an image to a row of numbers."""
