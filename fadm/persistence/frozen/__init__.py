"""The segmenters of 0.2.0, which give files of formats 1 and 2 their answers. Never change them."""
