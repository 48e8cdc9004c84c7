from heurforge.cli.study import FORMS, study_text


def text(runs, margin):
    estimates = {name: {"mean": 1.0, "margin": margin} for name in FORMS}
    return study_text([{"variant": "", "model": "offline", "runs": runs} | estimates])


def test_intervals_are_claimed_only_where_they_are_shown():
    assert "±" in text(3, 0.5) and "Means over 3 seeds, with 95% intervals." in text(3, 0.5)
    assert "±" not in text(1, None) and "95%" not in text(1, None)
