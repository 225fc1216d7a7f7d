"""The engine for a cluster, with which a web machine keeps no index. Each item is a document."""
