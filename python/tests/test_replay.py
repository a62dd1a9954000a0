from pathlib import Path
from xml.etree import ElementTree

import pytest
from conformance import shaped

from verbatim_agent import Verbatim, VerbatimError, shapes


def test_a_folder_is_reported_in_junit_and_then_updated(verbatim: Verbatim, tmp_path: Path) -> None:
    folder, report = tmp_path / "recordings", tmp_path / "report.xml"
    folder.mkdir()
    verbatim.export(verbatim.run("Hello.")["session"], folder / "a & b.jsonl")
    (folder / "broken.jsonl").write_text("<<<<<<< HEAD\n")

    added = 'Say "]]>" & <b>\x1b[31m\uffff'
    suite = shaped(verbatim.replay_all(folder, append_system=added, junit=report), shapes.ReplaySuite)
    assert [("error" in result, result["ok"]) for result in suite["results"]] == [(False, False), (True, False)]
    diverged, broken = ElementTree.parse(report).iter("testcase")
    assert diverged.get("name") == str(folder / "a & b.jsonl")
    assert 'Say "]]>" & <b>\\u001b[31m\\uffff' in diverged.findtext("failure", "")
    assert "line 1" in broken.findtext("error", "")

    assert shaped(verbatim.replay(folder / "a & b.jsonl", append_system=added, update=True), shapes.Replay)["accepted"]
    again = verbatim.replay_all(folder / "a & b.jsonl", run_tools=True, mask=[], network=False, append_system=added)
    assert [(result["ok"], result["calls"]) for result in again["results"]] == [(True, 0)]
    with pytest.raises(VerbatimError, match="replay_all"):
        verbatim.replay(folder)
