import faults
import servers


def test_nothing_confirmed_is_lost_or_doubled(tmp_path, postgres):
    confirmed, wrong = faults.run(tmp_path, 9, seed=0, BRINELL_DATABASE_URL=servers.new_database(postgres))
    assert confirmed["diagnoses"] > 10
    assert confirmed["spans among them"] > 3
    assert confirmed["uploads"] > 3
    assert not any(wrong.values()), wrong
