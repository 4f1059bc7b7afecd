import pytest

from public_data import PINNED, rows, verdicts


def test_no_verdict_on_public_data_changes_by_accident(data):
    found, pinned = list(verdicts(data)), rows(PINNED)
    scores = [[float(row.pop("top_score")) for row in table] for table in (found, pinned)]
    assert found == pinned
    assert scores[0] == pytest.approx(scores[1], abs=0.021)
