"""What readers did: writing it, counting it, reading it from the site's own tables, and erasing it."""
