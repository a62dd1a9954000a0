import pytest
from conformance import shaped
from scripted_model import ScriptedModel, call, say

from verbatim_agent import Verbatim, VerbatimError, shapes


def test_a_request_is_sent_again_with_changes(verbatim: Verbatim, model: ScriptedModel) -> None:
    model.script(say("The original."), call("write", path="a.txt", content="x"), say("Second."))
    session = verbatim.run("One.\nTwo.", sandbox="off")["session"]
    [prompt] = [
        part for part in shaped(verbatim.parts(session, 1), list[shapes.RequestPart]) if part["source"] == "user"
    ]

    replace = {f"{prompt['id']}:2": "Drei: é"}
    first = verbatim.whatif(session, 1, without=["tool:bash"], replace=replace, samples=2, max_requests=1)
    assert shaped(first, shapes.WhatIf)["stopped"]["code"] == "max_requests"
    assert first["original"] is not None
    assert first["original"]["text"] == "The original."
    assert first["samples"][0]["calls"][0]["name"] == "write"

    last = verbatim.whatif(session, 1, without=["tool:bash"], replace=replace, samples=2, max_requests=2)
    assert last["samples"][1]["text"] == "Second."
    [experiment] = shaped(verbatim.experiments(session), list[shapes.Experiment])
    body = verbatim.request_bytes(experiment["session"], 3).decode()
    assert "One.\\nDrei: é" in body
    assert '"name":"bash"' not in body

    with pytest.raises(VerbatimError, match='no part or source "999"'):
        verbatim.whatif(session, 1, without=[999])
