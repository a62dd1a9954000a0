from conformance import shaped
from scripted_model import ScriptedModel, say

from verbatim_agent import Verbatim, shapes


def test_bisect_finds_the_line_that_the_model_acts_on(verbatim: Verbatim, model: ScriptedModel) -> None:
    model.answer = lambda messages: say("Ahoy!" if "Talk like a pirate." in str(messages) else "Hello.")
    session = verbatim.run("Greet me.", sandbox="off", append_system="Be brief.\nTalk like a pirate.")["session"]

    stopped = shaped(verbatim.bisect(session, 1, match="^ahoy", ignore_case=True, max_requests=2), shapes.Bisection)
    assert (stopped["ending"], stopped["causes"]) == ("stopped", [])

    found = shaped(verbatim.bisect(session, 1, match="^ahoy", ignore_case=True, max_requests=50), shapes.Bisection)
    assert found["session"] == stopped["session"]
    assert [(cause["excerpt"], cause["hits"]) for cause in found["causes"]] == [("Talk like a pirate.", 0)]
