import json
from dataclasses import dataclass
from typing import assert_type

from pydantic import BaseModel, field_validator
from scripted_model import ScriptedModel, say

from verbatim_agent import Verbatim


class Line(BaseModel):
    id: int


class Invoice(BaseModel):
    supplier: str
    lines: list[Line]

    @field_validator("supplier")
    @classmethod
    def is_known(cls, supplier: str) -> str:
        if supplier != "Acme":
            raise ValueError("we have no such supplier")
        return supplier


LONG_ID = 2**62 + 1
GOOD = say(json.dumps({"supplier": "Acme", "lines": [{"id": LONG_ID}]}))
BAD = say(json.dumps({"supplier": "Nobody", "lines": []}))
EXPECTED = Invoice(supplier="Acme", lines=[Line(id=LONG_ID)])


def test_the_answer_is_a_model_and_a_validator_asks_again(verbatim: Verbatim, model: ScriptedModel) -> None:
    model.script(BAD, GOOD)
    result = verbatim.run("Read the invoice.", preset="bare", output=Invoice)
    assert assert_type(result["output"], Invoice) == EXPECTED
    assert b"supplier: Value error, we have no such supplier" in model.bodies[1]

    configured = next(event for event in verbatim.log("last") if event["type"] == "session/configured")
    assert configured["data"]["settings"]["outputSchema"] == Invoice.model_json_schema()


def test_an_answer_that_never_fits_is_a_failed_result(verbatim: Verbatim, model: ScriptedModel) -> None:
    model.script(BAD, say("I cannot."), BAD)
    result = verbatim.run("Read the invoice.", preset="bare", output=Invoice)
    assert (result["status"], result["error"]["code"], "output" in result) == ("failed", "output_schema", False)


def test_streams_and_sessions_are_typed_too(verbatim: Verbatim, model: ScriptedModel) -> None:
    model.script(GOOD, GOOD)
    streamed = verbatim.stream("Read.", preset="bare", output=Invoice).result()
    assert assert_type(streamed["output"], Invoice) == EXPECTED
    with verbatim.open(preset="bare", output=Invoice) as session:
        assert assert_type(session.run("Read.")["output"], Invoice) == EXPECTED


@dataclass
class Folder:
    folders: list["Folder"]


def test_a_dataclass_that_refers_to_itself(verbatim: Verbatim, model: ScriptedModel) -> None:
    model.script(say('{"folders": [{"folders": []}]}'))
    assert verbatim.run("List.", preset="bare", output=Folder)["output"] == Folder([Folder([])])


def test_a_json_schema_is_kept_until_it_is_lifted(verbatim: Verbatim, model: ScriptedModel) -> None:
    model.script(say("[1]"), say("Plain."))
    assert verbatim.run("List.", preset="bare", output_schema={"type": "array"})["output"] == [1]
    lifted = verbatim.run("Talk.", resume="last", output_schema="none")
    assert (lifted["status"], "output" in lifted) == ("completed", False)


def test_a_fence_around_the_answer_does_no_harm(verbatim: Verbatim, model: ScriptedModel) -> None:
    model.script(say(f'```json\n{{"id": {LONG_ID}}}\n```'))
    assert verbatim.run("Read.", preset="bare", output=Line)["output"] == Line(id=LONG_ID)
