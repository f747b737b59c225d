"""Fit the weights of the detection pipeline."""
