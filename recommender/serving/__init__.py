"""From the active build and live feedback to a list."""
