"""The fault test of tests/faults.py, with 200 faults or the number given, on PostgreSQL."""

import sys
import tempfile

from common import table

import faults
import servers

if __name__ == "__main__":
    number = int(sys.argv[1]) if sys.argv[1:] else 200
    with tempfile.TemporaryDirectory() as folder, servers.postgres() as url:
        confirmed, wrong = faults.run(folder, number, seed=1, BRINELL_DATABASE_URL=url)
    table([f"After {number} faults", "Count"], (confirmed | wrong).items())
    sys.exit(any(wrong.values()))
