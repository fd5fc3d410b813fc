"""Invariant causal prediction and its hidden, sequential and nonlinear forms."""
