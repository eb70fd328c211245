"""Feedback files. Bytes become `lines`, then a `table`, then `rows` of arrays, which are stored or trained on."""
