"""Finding leaves and lesions."""
