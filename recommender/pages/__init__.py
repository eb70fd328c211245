"""The widgets: what the template tags render, and the views behind their forms and their script."""
