"""Fits the weights of the mojibake model. See docs/mojibake.md."""
