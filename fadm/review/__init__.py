"""The page of `fadm review`, and its server.

`fadm.review` is the function in `server.py`, and lazy-loader keeps this package from hiding it. So
import from here as `from fadm.review.server import …`, and never as `import fadm.review.server`.
"""
