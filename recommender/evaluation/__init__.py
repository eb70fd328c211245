"""Runs evaluations on the site's data, stores them, and puts their figures into words."""
