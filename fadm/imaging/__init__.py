"""From an image to an image: preprocessing, segmentation and augmentation."""
