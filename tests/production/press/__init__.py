"""A site that is awkward in every way that the main test site is not. Tests run a copy, in processes of its own."""
