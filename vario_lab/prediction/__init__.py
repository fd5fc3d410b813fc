"""Prediction in a new context: anchor regression, K-class, PULSE and pooling."""
