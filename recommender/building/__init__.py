"""From the ORM to arrays to a stored, active build."""
