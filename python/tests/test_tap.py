import json
from urllib.request import ProxyHandler, build_opener

import pytest
from scripted_model import ScriptedModel

from verbatim_agent import Verbatim, VerbatimError


def ask(url: str, prompt: str) -> str:
    body = {"model": "model", "stream": True, "messages": [{"role": "user", "content": prompt}]}
    with build_opener(ProxyHandler({})).open(f"{url}/v1/chat/completions", json.dumps(body).encode()) as response:
        chunks = [json.loads(line[6:]) for line in response if line.startswith(b"data: {")]
    return "".join(choice["delta"].get("content") or "" for chunk in chunks for choice in chunk["choices"])


def test_a_program_is_recorded_and_answered_again(verbatim: Verbatim, model: ScriptedModel) -> None:
    with verbatim.tap(upstream=model.url, tags={"user": "ada"}) as tap:
        answer = ask(tap.url, "Hello")
    assert answer
    assert len(verbatim.sessions(tags={"user": "ada"})) == 1

    with verbatim.tap(replay="last") as tap:
        assert ask(tap.url, "Goodbye") == answer
    assert tap.report
    assert tap.report["differences"][0]["changes"] == [
        {"path": "messages[0].content", "recorded": ["Hello"], "sent": ["Goodbye"]}
    ]


def test_a_missing_recording_is_an_error(verbatim: Verbatim) -> None:
    with pytest.raises(VerbatimError, match="no session"), verbatim.tap(replay="last"):
        pass
