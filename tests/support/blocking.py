from nearlink.core.compare import blocking


def force_blocking(monkeypatch):
    """Block files of any size, and never give way to all pairs."""
    monkeypatch.setattr(blocking, "BLOCK_ABOVE_PAIRS", 0)
    monkeypatch.setattr(blocking, "BLOCK_ABOVE_RECORDS", 0)
    monkeypatch.setattr(blocking, "PAIRS_PER_ROUND", 0)
