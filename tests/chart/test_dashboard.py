from tools import dashboard


def test_the_committed_dashboard_is_the_generated_one():
    assert dashboard.FILE.read_text(encoding="utf-8") == dashboard.generate(), "run python -m tools.dashboard"
