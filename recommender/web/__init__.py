"""What the two web doors, `rest/` and `pages/`, share."""
