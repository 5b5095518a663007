"""Text rendering, data sets, the training loop and export."""
