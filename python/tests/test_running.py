import json
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest
from conformance import shaped
from scripted_model import ScriptedModel, call, say

from verbatim_agent import Verbatim, VerbatimError, shapes

Take = Callable[..., shapes.Result]


@pytest.fixture(params=["run", "stream"])
def take(request: pytest.FixtureRequest, verbatim: Verbatim) -> Take:
    """`run` and `stream` must pass the same tests."""

    def stream(prompt: str, **options: Any) -> shapes.Result:
        result: shapes.Result = verbatim.stream(prompt, **options).result()
        return result

    chosen: Take = verbatim.run if request.param == "run" else stream
    return lambda prompt, **options: shaped(chosen(prompt, **options), shapes.Result)


def usage_of(n: int) -> shapes.Usage:
    """That of `n` scripted replies."""
    return shapes.Usage(requests=n, uncachedInput=100 * n, cacheRead=0, cacheWrite=0, output=10 * n, usd=n / 500)


def test_a_turn_uses_tools_and_answers(take: Take, model: ScriptedModel, tmp_path: Path) -> None:
    other = tmp_path / "other"
    other.mkdir()
    model.script(call("bash", "Writing.", command="echo hi > note"), say("Written."))
    result = take("Write a note.", cwd=other)
    assert result == {"session": result["session"], "status": "completed", "text": "Written.", "usage": usage_of(2)}
    assert (other / "note").read_text() == "hi\n"


def test_other_setups_are_off_unless_asked_for(
    take: Take, verbatim: Verbatim, model: ScriptedModel, workspace: Path, env: dict[str, str]
) -> None:
    def is_shown(result: shapes.Result) -> bool:
        notes = [event for event in verbatim.log(result["session"]) if event["source"] == "plugin:agents-md"]
        return bool(notes) and "Mind the zebra." in json.dumps(notes[-1])

    (workspace / "CLAUDE.md").write_text("Mind the zebra.")
    model.script(*[say("Done.")] * 4)
    assert not is_shown(take("Go."))
    asked = take("Go.", other_setups=True)
    assert is_shown(asked)
    assert is_shown(take("Again.", resume=asked["session"]))

    config = Path(env["HOME"]) / ".verbatim/config.yaml"
    config.write_text(json.dumps({**json.loads(config.read_text()), "otherSetups": True}))
    assert is_shown(take("Go."))


def test_usage_has_descendants_and_no_earlier_turn(take: Take, model: ScriptedModel) -> None:
    model.script(*[call("delegate", task="Look."), say("The child's answer."), say("The parent's answer.")] * 2)
    first = take("Delegate.")
    second = take("Again.", resume=first["session"])
    assert first == second
    assert (second["text"], second["usage"]) == ("The parent's answer.", usage_of(3))


def test_a_failure_and_a_limit_are_results(take: Take, model: ScriptedModel) -> None:
    model.script(400, call("glob", "Looking.", pattern="*"))
    failed = take("Fail.")
    assert (failed["status"], failed["usage"]) == ("failed", usage_of(0))
    assert "A scripted failure." in failed["error"]["message"]
    stopped = take("Go on for ever.", max_steps=1)
    assert (stopped["status"], stopped["error"]["code"], stopped["text"]) == ("limit", "max_steps", "Looking.")


def test_a_cut_answer_is_marked(take: Take, model: ScriptedModel) -> None:
    model.script(say("Half", stop="length"))
    assert take("Talk.")["truncated"] is True


def test_no_text_is_taken_for_a_flag_or_a_line_end(take: Take, model: ScriptedModel) -> None:
    text = "--help \u2028 \u2029 \x85 \r \x0b \x1b[31m é 🙂\nend"
    model.script(say(text))
    assert take(text, append_system="--version")["text"] == text
    messages = json.loads(model.bodies[0])["messages"]
    assert messages[0]["content"].endswith("--version")
    assert messages[-1]["content"].endswith(text)


def test_no_pipe_fills_up(take: Take, model: ScriptedModel) -> None:
    # What the model says beside a call is progress, which goes to stderr.
    large = "many words\n" * 50_000
    model.script(call("glob", large, pattern="*"), say(large))
    assert take(large)["text"] == large


def test_wrong_usage_raises_with_the_commands_message(take: Take) -> None:
    # The prompt is more than a pipe holds.
    with pytest.raises(VerbatimError, match="maxSteps"):
        take("x" * 2**20, max_steps=0)
    with pytest.raises(VerbatimError, match="The prompt is empty"):
        take("")


def test_nobody_is_asked_for_approval(take: Take, verbatim: Verbatim, model: ScriptedModel) -> None:
    model.script(call("bash", command="touch note"), say("Refused."))
    events = verbatim.log(take("Touch it.", ask=["bash"])["session"])
    assert [event["data"]["outcome"] for event in events if event["type"] == "tool/result"] == ["refused"]


def test_events_come_while_the_turn_runs(verbatim: Verbatim, model: ScriptedModel) -> None:
    model.script(None)
    turn = verbatim.stream("Wait.")
    seen = []
    for event in turn:
        seen.append(shaped(event, shapes.Event))
        if event["type"] == "request/sent":
            break
    turn.cancel()
    assert [*seen, *turn] == verbatim.log(turn.session)
    assert list(turn) == []


def test_a_late_result_leaves_out_later_turns(verbatim: Verbatim) -> None:
    turn = verbatim.stream("One.")
    list(turn)
    assert verbatim.run("Two.", continue_=True)["session"] == turn.session
    assert turn.result()["usage"] == usage_of(1)


def test_resume_without_a_prompt(verbatim: Verbatim, model: ScriptedModel) -> None:
    session = verbatim.run("One.")["session"]
    assert verbatim.resume(session, max_steps=3)["status"] == "completed"
    assert len(model.bodies) == 1


def test_settings_are_given_and_taken_back(verbatim: Verbatim) -> None:
    def settings() -> list[object]:
        last = [event for event in verbatim.log("last") if event["type"] == "session/configured"][-1]
        return [last["data"]["settings"].get(name) or None for name in ("deny", "network", "maxSteps", "maxCost")]

    verbatim.run("One.", deny=["bash", "write"], network=True, max_steps=5, max_cost=0.00001, trust_project=False)
    assert settings() == [["bash", "write"], True, 5, 0.00001]
    verbatim.run("Two.", resume="last", deny=[], network=False, max_steps="none", max_cost="none", attach=[])
    assert settings() == [None] * 4


@pytest.mark.parametrize(
    ("prompt", "options", "code"),
    [
        ("Hi.", {"resume": "--help"}, "not_found"),
        ("Hi.", {"sandbox": "none"}, "usage"),
        ("Hi.", {"help": True}, "usage"),
        ("Hi.", {"deny": {"bash"}}, "usage"),
        ("Hi.", {"temperature": float("nan")}, "usage"),
        ("\ud800", {}, "usage"),
    ],
)
def test_errors_have_a_code(verbatim: Verbatim, prompt: str, options: dict[str, Any], code: str) -> None:
    with pytest.raises(VerbatimError) as raised:
        verbatim.run(prompt, **options)
    assert pickle.loads(pickle.dumps(raised.value)).code == code


def test_a_missing_key(verbatim: Verbatim, model: ScriptedModel) -> None:
    with pytest.raises(VerbatimError, match="missing_key"):
        verbatim.run("Hi.", model="deepseek/deepseek-flash", base_url=model.url)


def test_a_missing_command_or_node(env: dict[str, str], tmp_path: Path) -> None:
    with pytest.raises(VerbatimError, match="cannot_start"):
        Verbatim(binary=tmp_path / "absent", env=env)
    with Verbatim(env={**env, "PATH": str(tmp_path)}) as client, pytest.raises(VerbatimError, match="cannot_start"):
        client.sessions()
