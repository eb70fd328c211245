"""The textbook neighbour models, of readers and of items."""
