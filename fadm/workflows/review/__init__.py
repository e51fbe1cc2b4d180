"""What the page of `fadm review` does. Nothing here knows of the web."""
