"""Parse a query and score sounds for it. The site, `rerank` and the command line share this."""
