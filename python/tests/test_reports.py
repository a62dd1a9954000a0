import sqlite3
from contextlib import closing
from datetime import datetime, timedelta
from pathlib import Path

import pytest
from conformance import shaped
from scripted_model import ScriptedModel, call, say

from verbatim_agent import Verbatim, VerbatimError, shapes


@pytest.fixture
def session(verbatim: Verbatim, model: ScriptedModel) -> str:
    """Two turns, with a child in the first and a changed system prompt in the second."""
    model.script(call("delegate", task="Look."), say("Seen."), say("Done."), say("Done again."))
    verbatim.run("Explain --force, é.")
    return verbatim.run("Again.", resume="last", append_system="Be brief.")["session"]


def test_the_reports_on_a_session(verbatim: Verbatim, model: ScriptedModel, session: str) -> None:
    assert len(shaped(verbatim.sessions(), list[shapes.Session])) == 2
    assert verbatim.sessions(limit=1) == verbatim.sessions()[:1]
    assert [found["id"] for found in shaped(verbatim.sessions(search="--force"), list[shapes.Session])] == [session]
    assert verbatim.sessions(search="again explain") == []
    assert [found["id"] for found in verbatim.sessions(search="again explain", all_words=True)] == [session]
    assert shaped(verbatim.log(session), list[shapes.Event])[0]["type"] == "session/created"
    assert verbatim.request_bytes(session, 1) == model.bodies[0]
    assert shaped(verbatim.request(session, 3), shapes.Request)["body"] == model.bodies[3].decode()
    assert len(shaped(verbatim.verify(session), shapes.Verification)["requests"]) == 4
    assert shaped(verbatim.replay(session), shapes.Replay)["ok"]
    assert shaped(verbatim.why(session, "--FORCE", ignore_case=True), shapes.Why)["matches"][0]["source"] == "user"
    assert any("Be brief." in change["diff"] for change in shaped(verbatim.diff(session, 2, 3), shapes.Diff)["changes"])
    assert [found["cause"] for found in shaped(verbatim.cache(session), shapes.Cache)["breaks"]] == ["system"]
    assert shaped(verbatim.cost(session), shapes.Cost)["total"]["usd"] == 0.008
    by_project = shaped(verbatim.cost(by="project", as_="gemini/gemini-2.5-pro", time_zone="local"), shapes.Cost)
    assert [project["usage"] for project in by_project["projects"]] == [by_project["total"]]
    assert [found["cause"] for found in shaped(verbatim.cache_causes(), shapes.CacheCauses)["causes"]] == ["system"]
    assert verbatim.cost(since=datetime.now() + timedelta(days=1))["total"]["requests"] == 0
    profile = shaped(verbatim.context(session, by="tool", series=True), shapes.Context)
    assert sum(row["tokens"] for row in profile["rows"]) == profile["total"]["tokens"] > 0
    assert shaped(verbatim.context(session, request="last"), shapes.Context)["request"]["n"] == 3
    assert verbatim.context(since=datetime.now() + timedelta(days=1))["rows"] == []
    assert [child["depth"] for child in shaped(verbatim.tree(session), shapes.Tree)["children"]] == [1]


def test_the_context_as_a_page(verbatim: Verbatim, session: str, tmp_path: Path) -> None:
    page = tmp_path / "context.html"
    assert shaped(verbatim.context_html(page, session), shapes.ContextPage)["bytes"] == page.stat().st_size
    assert f'"session":"{session}"' in page.read_text()
    verbatim.context_html(page, time_zone="Asia/Tokyo", force=True)
    assert '"timeZone":"Asia/Tokyo"' in page.read_text()


def test_a_failed_check_and_an_empty_search_are_results(verbatim: Verbatim, env: dict[str, str], session: str) -> None:
    assert verbatim.why(session, "--help") == {"matches": []}
    assert verbatim.sessions(search="--help") == []
    divergence = shaped(verbatim.replay(session, append_system="Be long."), shapes.Replay)["divergence"]
    assert divergence is not None
    assert "Be long." in divergence["diff"]
    with closing(sqlite3.connect(Path(env["HOME"], ".verbatim/sessions.db"))) as store, store:
        store.execute("UPDATE events SET data = replace(data, 'Explain', 'Exclaim')")
    assert not shaped(verbatim.verify(), shapes.Verification)["ok"]


def test_the_models_of_a_provider(verbatim: Verbatim, model: ScriptedModel) -> None:
    [offer] = shaped(verbatim.models("scripted"), shapes.Models)["providers"]
    assert [(found["id"], found["contextWindow"], found["price"]) for found in offer["models"]] == [
        ("model", 10_000_000, {"input": 10, "output": 100}),
        ("other", 8000, None),
    ]
    assert verbatim.models("compatible", base_url=model.url)["providers"][0]["models"][0]["id"] == "other"


def test_what_is_not_there_raises(verbatim: Verbatim, session: str) -> None:
    with pytest.raises(VerbatimError, match="not_found"):
        verbatim.log("--help")
    with pytest.raises(VerbatimError, match="not_found"):
        verbatim.request_bytes(session, 99)
    imported = verbatim.import_(Path(__file__).parents[2] / "fixtures/imports/pi")["sessions"][0]
    assert shaped(verbatim.request(imported, 1), shapes.Request)["body"] is None
    with pytest.raises(VerbatimError, match="unavailable"):
        verbatim.request_bytes(imported, 1)


def test_import_with_no_path(env: dict[str, str]) -> None:
    pi_folder = Path(__file__).parents[2] / "fixtures/imports/pi/agent"
    with Verbatim(env={**env, "PI_CODING_AGENT_DIR": str(pi_folder)}) as verbatim:
        assert len(shaped(verbatim.import_(), shapes.Import)["changed"]) == 1
        assert verbatim.import_()["changed"] == []


def test_fork_export_import_and_rm(verbatim: Verbatim, env: dict[str, str], session: str, tmp_path: Path) -> None:
    path = Path("-export")
    assert shaped(verbatim.export(session, path), shapes.Export)["bytes"] == path.stat().st_size
    with pytest.raises(VerbatimError, match="it exists"):
        verbatim.export(session, path)
    with Verbatim(home=tmp_path / "elsewhere", env=env) as other:
        assert other.replay(path)["ok"]
        assert other.sessions() == []
        assert session in shaped(other.import_(path), shapes.Import)["sessions"]
    assert verbatim.export(session, path, format="markdown", force=True)["format"] == "markdown"

    at = next(event["seq"] for event in verbatim.log(session) if event["type"] == "turn/ended")
    fork = shaped(verbatim.fork(session, at=at), shapes.Fork)["session"]
    assert {"session": session, "events": at} in shaped(verbatim.rm(session), shapes.Removal)["kept"]
    assert shaped(verbatim.rename(fork, "-A  fork"), shapes.Renamed) == {"session": fork, "title": "-A fork"}
    assert verbatim.rm(fork, purge=True)["removed"] == [fork]
    assert verbatim.sessions() == []


def test_blame_names_the_request_that_wrote_a_line(verbatim: Verbatim, model: ScriptedModel) -> None:
    model.script(call("write", path="note.txt", content="one\n"), say("Done."))
    session = verbatim.run("Write.")["session"]
    [line] = shaped(verbatim.blame(Path("note.txt")), shapes.Blame)["lines"]
    assert (line["text"], line["session"], line["request"]) == ("one", session, 1)
    [conversation] = verbatim.agent_trace("note.txt")["files"][0]["conversations"]
    assert conversation["ranges"] == [{"start_line": 1, "end_line": 1}]
