"""Turn a site's corrections into its own model, and put that model to work."""
