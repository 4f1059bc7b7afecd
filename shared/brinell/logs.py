"""Logging for the long-running commands."""

import logging


def log_to_stderr() -> None:
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(levelname)s %(message)s", force=True)
    # Libraries stay at WARNING: at INFO some print addresses, which may hold a secret.
    for package in ("brinell", "brinell_edge", "brinell_cloud"):
        logging.getLogger(package).setLevel(logging.INFO)
