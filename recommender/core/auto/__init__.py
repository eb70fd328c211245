"""The default strategy: a blend of every signal, weighted by replaying the past of the site."""
