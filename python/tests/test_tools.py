import contextvars
import json
import subprocess
import sys
import threading
from datetime import date
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import pytest
from conformance import shaped
from pydantic import BaseModel, Field
from scripted_model import PATIENCE, ScriptedModel, call, say

from verbatim_agent import Tool, Verbatim, VerbatimError, shapes


def add(a: int, b: Annotated[int, Field(description="The second number.")] = 1) -> int:
    """Add two numbers."""
    return a + b


def shown(model: ScriptedModel) -> list[str]:
    """The results of calls, as the last request has them."""
    return [it["content"] for it in json.loads(model.bodies[-1])["messages"] if it["role"] == "tool"]


def test_a_function_is_a_tool(verbatim: Verbatim, model: ScriptedModel) -> None:
    model.script(call("add", a=2, b=3), call("add", a=2, b=None), say("Five."))
    result = verbatim.run("What is 2 + 3?", preset="bare", tools=[add])
    assert shown(model) == ["5", "3"]

    [offered] = [tool["function"] for tool in json.loads(model.bodies[0])["tools"]]
    assert (offered["name"], offered["description"]) == ("add", "Add two numbers.")
    assert offered["parameters"]["required"] == ["a"]
    assert offered["parameters"]["properties"]["b"]["description"] == "The second number."
    assert verbatim.verify(result["session"])["ok"]


class Stay(BaseModel):
    first_night: date
    nights: int


def test_arguments_and_results_have_their_types(verbatim: Verbatim, model: ScriptedModel) -> None:
    async def book(stay: Stay, json: bool, _note: str = "") -> Stay:
        return Stay(first_night=stay.first_night.replace(year=2031), nights=stay.nights + json)

    model.script(call("book", stay={"first_night": "2030-01-02", "nights": 2}, json=True), say("Booked."))
    verbatim.run("Book it.", preset="bare", tools=[book])
    assert json.loads(shown(model)[0]) == {"first_night": "2031-01-02", "nights": 3}


def test_the_model_is_told_what_went_wrong(verbatim: Verbatim, model: ScriptedModel) -> None:
    def fail() -> None:
        raise KeyError("no such order")

    def leave() -> None:
        sys.exit(3)

    model.script(call("add", a="two"), call("add", a=1, c=2), call("fail"), call("leave"), say("Sorry."))
    assert verbatim.run("Go.", preset="bare", tools=[add, fail, leave])["status"] == "completed"
    causes = ["a: Input should be a valid integer", "c: Extra inputs", "KeyError: 'no such order'", "SystemExit: 3"]
    for cause, result in zip(causes, shown(model), strict=True):
        assert cause in result


def test_a_tool_sees_the_callers_context(verbatim: Verbatim, model: ScriptedModel) -> None:
    user = contextvars.ContextVar[str]("user")
    user.set("ada")

    def whoami() -> str:
        return user.get()

    model.script(call("whoami"), say("Ada."))
    verbatim.run("Who?", preset="bare", tools=[whoami])
    assert shown(model) == ["ada"]


def test_cancel_does_not_wait_for_a_tool(verbatim: Verbatim, model: ScriptedModel) -> None:
    started, released = threading.Event(), threading.Event()

    def wait() -> None:
        started.set()
        released.wait()

    model.script(call("wait"))
    turn = verbatim.stream("Wait.", preset="bare", tools=[wait])
    assert started.wait(PATIENCE)
    assert turn.cancel()["status"] == "cancelled"
    released.set()


WITHOUT_PYDANTIC = """
import sys
sys.modules["pydantic"] = None
from verbatim_agent import Tool, Verbatim, VerbatimError
schema = {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]}
shout = Tool(lambda text: text.upper(), name="shout", parameters=schema)
print(Verbatim().run("Shout.", preset="bare", tools=[shout])["text"])
try:
    Tool(lambda text: text, name="echo")
except VerbatimError as error:
    print(error.message)
"""


def test_a_tool_with_a_schema_needs_no_pydantic(env: dict[str, str], model: ScriptedModel) -> None:
    model.script(call("shout", text=1), call("shout", text="hi"), say("Shouted."))
    printed = subprocess.check_output([sys.executable, "-c", WITHOUT_PYDANTIC], env=env, text=True, timeout=PATIENCE)
    assert printed == "Shouted.\nThe tool echo needs pydantic. Install it with: pip install pydantic\n"
    assert "/text must be string" in shown(model)[0]
    assert shown(model)[1] == "HI"


def unwritable(lock: threading.Thread) -> None: ...


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"tools": [lambda: 1]}, "A tool's name"),
        ({"tools": [add, add]}, "Two tools have the name add"),
        ({"tools": ["bash"]}, "A tool is a function"),
        ({"tools": add}, "must be a list"),
        ({"tools": [unwritable]}, "types that JSON can express"),
        ({"tools": [lambda *words: 1]}, "each argument by name"),
        ({"on_event": "print"}, "must be a function"),
        ({"output": {"type": "object"}}, "output_schema"),
    ],
)
def test_wrong_options_name_their_cause(verbatim: Verbatim, options: dict[str, Any], cause: str) -> None:
    with pytest.raises(VerbatimError, match=cause) as raised:
        verbatim.run("Hi.", preset="bare", **options)
    assert raised.value.code == "usage"


def test_approvals_are_asked_of_the_callback(verbatim: Verbatim, model: ScriptedModel) -> None:
    answers: list[shapes.ApprovalAnswer] = ["once", {"answer": "refuse", "reason": "Too large."}]

    def approve(request: shapes.ApprovalRequest) -> shapes.ApprovalAnswer:
        shaped(request, shapes.ApprovalRequest)
        return answers.pop(0)

    model.script(call("add", a=1), call("add", a=100), call("add", a=200), say("Done."))
    tool = Tool(add, needs_approval=lambda a, b=1: a > 10)
    verbatim.run("Add.", preset="bare", tools=[tool], on_approval=approve)
    small, approved, refused = shown(model)
    assert (small, approved, answers) == ("2", "101", [])
    assert "Too large." in refused


def test_a_callback_that_raises_refuses(verbatim: Verbatim, model: ScriptedModel, workspace: Path) -> None:
    def approve(_request: shapes.ApprovalRequest) -> shapes.ApprovalAnswer:
        raise LookupError("no reviewer")

    model.script(call("bash", command="touch note"), say("Refused."))
    with pytest.raises(LookupError, match="no reviewer"):
        verbatim.run("Touch it.", ask=["bash"], on_approval=approve)
    assert not (workspace / "note").exists()


def test_a_question_is_asked_of_the_callback(verbatim: Verbatim, model: ScriptedModel) -> None:
    model.script(call("ask_user", question="Which tea?", options=["Assam", "Sencha"]), say("Sencha."))
    verbatim.run("Ask.", on_question=lambda asked: shaped(asked, shapes.Question)["options"][1])
    assert "Sencha" in shown(model)[0]


def test_an_approval_waits_for_another_program(verbatim: Verbatim, model: ScriptedModel, env: dict[str, str]) -> None:
    tools = [Tool(add, needs_approval=True)]
    model.script(call("add", a=2, b=3), say("Five."))
    waiting = shaped(verbatim.run("Add.", preset="bare", tools=tools, wait_for_approval=True), shapes.Result)
    assert waiting["status"] == shaped(verbatim.sessions(), list[shapes.Session])[0]["status"] == "waiting"

    with Verbatim(env=env) as later:
        [approval] = shaped(later.approvals(), list[shapes.Approval])
        assert (approval["input"], [approval]) == ({"a": 2, "b": 3}, waiting["approvals"])
        assert shaped(later.answer(approval["id"], "once"), shapes.Answered)["needsResume"]
        with pytest.raises(VerbatimError, match="already_answered"):
            later.answer(approval["id"], "refuse", reason="No.")
        assert later.resume(waiting["session"], tools=tools)["text"] == "Five."
    assert shown(model) == ["5"]


def test_closing_a_session_leaves_its_approval_waiting(verbatim: Verbatim, model: ScriptedModel) -> None:
    model.script(call("add", a=2))
    with verbatim.open(preset="bare", tools=[Tool(add, needs_approval=True)], wait_for_approval=True) as session:
        approvals = session.run("Add.")["approvals"]
    assert verbatim.approvals(session.id) == approvals
    [spared] = shaped(verbatim.prune(older_than="0h"), shapes.Pruning)["spared"]
    assert spared["reason"] == "approval"


def test_a_replay_notices_a_changed_tool(verbatim: Verbatim, model: ScriptedModel) -> None:
    model.script(call("add", a=2, b=3), say("Five."))
    session = verbatim.run("Add.", preset="bare", tools=[add])["session"]
    assert shaped(verbatim.replay(session, tools=[add]), shapes.Replay)["ok"]
    changed = verbatim.replay_all(session, tools=[Tool(add, description="Sum up.")])
    assert not shaped(changed, shapes.ReplaySuite)["ok"]
    assert "Sum up." in json.dumps(changed)


def test_a_long_integer_arrives_exactly_or_not_at_all(verbatim: Verbatim, model: ScriptedModel) -> None:
    long = 2**62 + 1
    model.script(call("add", a=long, b=0), call("add", a=str(long), b=0), say("Done."))
    verbatim.run("Add.", preset="bare", tools=[add])
    refused, exact = shown(model)
    assert "Give it as a string" in refused
    assert exact == str(long)


def test_the_model_cannot_replace_an_argument_that_is_bound(verbatim: Verbatim, model: ScriptedModel) -> None:
    model.script(call("add", a=2, b=3), call("add", a=2), say("Done."))
    verbatim.run("Add.", preset="bare", tools=[partial(add, b=10)])
    [offered] = (it["function"] for it in json.loads(model.bodies[0])["tools"])
    assert (offered["description"], list(offered["parameters"]["properties"])) == ("Add two numbers.", ["a"])
    assert shown(model)[0].endswith("b: Extra inputs are not permitted")
    assert shown(model)[1] == "12"
