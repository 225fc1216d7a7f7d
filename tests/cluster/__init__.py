"""OpenSearch. `tests/system/test_hosts.py` runs these on a host with PostgreSQL."""
