"""Copies and scenes, and folds that respect them."""
