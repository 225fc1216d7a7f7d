"""From a dataset of recordings to a model, and from a site's corrections to a better one."""
