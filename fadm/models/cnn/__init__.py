"""Networks trained with PyTorch, which is imported only when one is used."""
