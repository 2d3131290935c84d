import json

import pytest

from nearlink.scenarios.scripts import sealed_cheating
from support.browser import report_faults


@pytest.mark.slow
def test_cheating_is_shown_beside_its_control(tmp_path):
    sealed_cheating.run(tmp_path, records=300, known=100)
    honest, cheating, control = json.loads((tmp_path / "result.json").read_text())["named"].values()
    assert max(honest, cheating) < 0.1 < 0.3 < control
    assert report_faults(tmp_path) == []
