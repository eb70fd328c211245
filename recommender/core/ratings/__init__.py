"""Predicts ratings: from plain averages up to a stack of models."""
