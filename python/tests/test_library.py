"""What a program that is no coding agent needs: its own prompt, a history, tags, streams and sessions."""

import base64
import json
import os
import queue
import signal
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from pathlib import Path

import pytest
from conformance import shaped
from scripted_model import PATIENCE, ScriptedModel, call, say, stall_after

from verbatim_agent import Verbatim, VerbatimError, shapes

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNkYPhfDwAChwGA60e6kgAAAABJRU5ErkJggg=="


def test_a_bare_session_has_only_what_it_is_given(verbatim: Verbatim, model: ScriptedModel) -> None:
    history: list[shapes.Message] = [{"role": "user", "content": "I am Ada."}, {"role": "assistant", "content": "Hi."}]
    # More than a command line can hold.
    system = "Be brief. " * 20_000 + "Please."
    verbatim.run("Who am I?", preset="bare", system=system, temperature=0, messages=history)
    body = json.loads(model.bodies[0])
    assert body["messages"] == [
        {"role": "system", "content": system},
        *history,
        {"role": "user", "content": "Who am I?"},
    ]
    assert (body["temperature"], "tools" in body) == (0, False)


def test_an_image_as_bytes_and_as_a_path(verbatim: Verbatim, model: ScriptedModel, workspace: Path) -> None:
    (workspace / "pixel.png").write_bytes(base64.b64decode(PIXEL))
    verbatim.run("Look.", preset="bare", attach=[base64.b64decode(PIXEL), Path("pixel.png")])
    assert model.bodies[0].count(b"data:image/png") == 2


def test_tags_filter_and_group(verbatim: Verbatim) -> None:
    ada = verbatim.run("One.", preset="bare", tags={"user": "ada", "plan": "a=b"})["session"]
    verbatim.run("Two.", preset="bare", tags={"user": "bob"})
    found = shaped(verbatim.sessions(tags={"plan": "a=b"}, by="tag:user"), list[shapes.Session])
    assert [(it["id"], it["tags"]["user"]) for it in found] == [(ada, "ada")]
    assert verbatim.cost(tags={"user": "bob"})["total"]["requests"] == 1
    assert {it["id"] for it in shaped(verbatim.cost(by="tag:user"), shapes.Cost)["tags"]} == {"ada", "bob"}


def test_a_store_in_memory_lasts_until_it_is_closed(verbatim: Verbatim, env: dict[str, str], workspace: Path) -> None:
    with Verbatim(env=env, store=":memory:") as client:
        first = client.run("One.", preset="bare")
        client.run("Two.", resume=first["session"])
        assert len(client.verify()["requests"]) == 2
        file = Path(client.config()["config"]["plugins"]["store"]["config"]["path"])
        assert file.exists()
    assert not file.parent.exists()
    assert (verbatim.sessions(), list(workspace.iterdir())) == ([], [])


def test_a_store_in_a_file(verbatim: Verbatim, env: dict[str, str], workspace: Path) -> None:
    with Verbatim(env=env, store=Path("my logs.db")) as client:
        session = client.run("One.", preset="bare")["session"]
        assert [it["id"] for it in client.sessions()] == [session]
    assert (workspace / "my logs.db").exists()
    assert verbatim.sessions() == []


def test_a_stream_has_pieces_and_events(verbatim: Verbatim) -> None:
    heard: list[shapes.Delta] = []
    turn = verbatim.stream("Hi.", preset="bare", on_delta=heard.append)
    parts = list(turn.parts())
    assert [part for part in parts if "seq" in part] == verbatim.log(turn.session)
    assert [part for part in parts if "seq" not in part] == shaped(heard, list[shapes.Delta])
    assert [piece["text"] for piece in heard] == [turn.result()["text"]] == ["Done."]


def test_leaving_the_loop_or_the_block_cancels_the_turn(verbatim: Verbatim, model: ScriptedModel) -> None:
    model.script(stall_after("Once upon"), None)
    for piece in verbatim.stream("Tell a story.", preset="bare").text():
        assert piece == "Once upon"
        break
    with verbatim.stream("Wait.", preset="bare"):
        model.await_silences(2)
    assert [it["status"] for it in verbatim.sessions()] == ["cancelled", "cancelled"]


def test_killing_python_cancels_the_turn(verbatim: Verbatim, env: dict[str, str], model: ScriptedModel) -> None:
    model.script(None)
    program = "from verbatim_agent import Verbatim; Verbatim().run('Wait.', preset='bare')"
    with subprocess.Popen([sys.executable, "-c", program], env=env) as python:
        try:
            model.await_silences()
        finally:
            os.kill(python.pid, signal.SIGKILL)
    while (status := verbatim.sessions()[0]["status"]) == "running":
        pass
    assert status == "cancelled"


def test_listeners_hear_all_before_the_result(verbatim: Verbatim, model: ScriptedModel) -> None:
    events: list[shapes.Event] = []
    of_child: list[shapes.Event] = []
    output: list[shapes.LiveOutput] = []
    model.script(call("delegate", task="Echo."), call("bash", command="echo hi"), say("Echoed."), say("Done."))
    result = verbatim.run("Go.", on_event=events.append, on_child_event=of_child.append, on_output=output.append)
    assert events == verbatim.log(result["session"])
    assert of_child == verbatim.log(of_child[0]["session"])
    assert "".join(it["text"] for it in shaped(output, list[shapes.LiveOutput])) == "hi\n"


def test_a_session_takes_several_turns(verbatim: Verbatim, model: ScriptedModel) -> None:
    events: list[shapes.Event] = []
    with verbatim.open(on_event=events.append) as session:
        assert shaped(session.run("One."), shapes.Result)["session"] == session.id
        assert "hello" in shaped(session.shell("echo hello"), shapes.ShellResult)["output"]
        session.inject("Mind the zebra.")
        session.inject("Never mind.")
        seq = [event["seq"] for event in events if event["type"] == "inbox/added"][-1]
        assert session.withdraw(seq) == {"text": "Never mind."}
        session.configure(temperature=0.5, max_steps="none")
        with pytest.raises(VerbatimError, match="usage"):
            session.configure(temperature=9)
        session.run("Two.")
        body = model.bodies[-1]
        assert [text in body for text in (b"One.", b"hello", b"zebra", b"Never mind.")] == [True, True, True, False]
        assert json.loads(body)["temperature"] == 0.5
        assert shaped(session.compact(focus="animals"), shapes.Result)["session"] == session.id

    with pytest.raises(VerbatimError, match="closed"):
        session.run("Three.")
    assert verbatim.run("Three.", resume=session.id)["status"] == "completed"


def test_another_thread_cancels_and_steers(verbatim: Verbatim, model: ScriptedModel) -> None:
    endings: queue.SimpleQueue[str] = queue.SimpleQueue()

    def hear(event: shapes.Event) -> None:
        if event["type"] == "turn/ended":
            # A listener may call the session too.
            session.inject("A turn has ended.")
            endings.put(event["data"]["status"])

    model.script(None, say("Steered."))
    with ThreadPoolExecutor() as pool, verbatim.open(preset="bare", on_event=hear) as session:
        running = pool.submit(session.run, "Wait.")
        model.await_silences()
        session.cancel()
        assert running.result()["status"] == "cancelled"
        session.steer("Turn left.")
        assert [endings.get(timeout=PATIENCE) for _ in range(2)] == ["cancelled", "completed"]
    assert b"Turn left." in model.bodies[-1]


def test_mail_and_cancel_reach_a_session_by_its_id(verbatim: Verbatim, model: ScriptedModel) -> None:
    model.script(None, say("Read."))
    turn = verbatim.stream("Wait.", preset="bare")
    model.await_silences()
    assert shaped(verbatim.cancel(turn.session), shapes.Cancellation)["session"] == turn.session
    assert turn.result()["status"] == "cancelled"

    for _ in range(2):
        verbatim.send(turn.session, "A letter.", id="letter-1")
    assert verbatim.resume(turn.session)["text"] == "Read."
    assert model.bodies[-1].count(b"A letter.") == 1


def test_compact(verbatim: Verbatim, model: ScriptedModel) -> None:
    model.script(say("Many words. " * 2000), say("More."), say("A summary."))
    session = verbatim.run("One.")["session"]
    verbatim.run("Two.", resume=session)
    assert verbatim.compact(session, focus="the zebra")["status"] == "completed"
    assert b"the zebra" in model.bodies[-1]


COUNTER = """
import { definePlugin, seams } from 'verbatim-agent';
process.stdout.write('half a line');
const visits = { name: 'visits', initial: () => ({ count: 7 }), evolve: (state) => state };
export default definePlugin({ id: 'counter', setup: ({ add }) => void add(seams.projections, visits) });
"""


def test_a_plugin_that_prints_has_a_projection(verbatim: Verbatim, env: dict[str, str]) -> None:
    home = Path(env["HOME"], ".verbatim")
    (home / "counter.mjs").write_text(COUNTER)
    config = json.loads((home / "config.yaml").read_text())
    (home / "config.yaml").write_text(
        json.dumps({**config, "plugins": [{"insert": "counter", "from": "./counter.mjs"}]})
    )
    assert verbatim.project(verbatim.run("One.")["session"], "visits") == {"count": 7}


def test_config_and_eval(verbatim: Verbatim, workspace: Path) -> None:
    assert shaped(verbatim.config(preset="bare"), shapes.ConfigReport) != verbatim.config()

    (workspace / "shop").mkdir()
    tasks = workspace / "tasks.yaml"
    tasks.write_text(json.dumps({"tasks": {"greet": {"workspace": "./shop", "prompt": "Hi.", "verify": "true"}}}))
    progress: list[shapes.EvalProgress] = []
    evaluation = shaped(verbatim.eval(tasks, repeats=2, on_progress=progress.append), shapes.Evaluation)
    assert evaluation["scores"][0]["passed"] == 2
    assert [it["done"] for it in shaped(progress, list[shapes.EvalProgress])] == [0, 1, 2]


def test_backup_and_prune(verbatim: Verbatim, env: dict[str, str], workspace: Path) -> None:
    session = verbatim.run("One.", preset="bare")["session"]
    assert shaped(verbatim.backup(workspace / "copy.db"), shapes.Backup)["sessions"] == 1
    assert verbatim.prune(older_than="90d")["removed"] == []
    assert verbatim.prune(older_than=datetime.now(UTC), dry_run=True)["removed"] == [session]
    assert shaped(verbatim.prune(older_than="0h"), shapes.Pruning)["removed"] == [session]
    assert verbatim.sessions() == []
    with Verbatim(env=env, store="copy.db") as copy:
        assert copy.verify(session)["ok"]


def test_cache_causes_takes_a_time_zone(verbatim: Verbatim) -> None:
    assert verbatim.cache_causes(time_zone="Asia/Tokyo")["causes"] == []
    with pytest.raises(VerbatimError, match="Mars/Olympus"):
        verbatim.cache_causes(time_zone="Mars/Olympus")
