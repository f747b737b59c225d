"""Trains the language model of `encodingmatrix.guessing`. See docs/guessing.md."""
