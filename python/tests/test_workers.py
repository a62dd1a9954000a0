import glob
import json
import os
import shutil
import socket
import subprocess
import tempfile
from collections.abc import Iterator

import pytest
from conformance import shaped
from conftest import BINARY
from pydantic import BaseModel, field_validator
from scripted_model import ScriptedModel, say

from verbatim_agent import Verbatim, VerbatimError, shapes

NOBODY = 65534


@pytest.fixture
def postgres() -> Iterator[str]:
    """The URL of a throwaway cluster on loopback."""
    folders = [os.environ.get("POSTGRES_BIN", ""), *glob.glob("/usr/lib/postgresql/*/bin")]
    programs = next((it for it in folders if it and os.path.exists(f"{it}/initdb")), None)
    if programs is None:
        lacking = pytest.fail if os.environ.get("FAIL_ON_SKIP") else pytest.skip
        lacking("PostgreSQL is not installed, and POSTGRES_BIN names no folder with its programs.")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]

    # PostgreSQL refuses to run as root.
    user = NOBODY if os.getuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program: str, *args: str) -> None:
            subprocess.check_call([f"{programs}/{program}", "-D", "data", *args], cwd=folder, user=user, env={})

        run("initdb", "-U", "tester", "--auth=trust", "--encoding=UTF8", "--no-sync")
        run("pg_ctl", "start", "-w", "-l", "log", "-o", f"-h 127.0.0.1 -p {port} -k '' -c fsync=off")
        yield f"postgres://tester@127.0.0.1:{port}/postgres"
        run("pg_ctl", "stop", "-w", "-m", "immediate")


class Tea(BaseModel):
    name: str

    @field_validator("name")
    @classmethod
    def is_tea(cls, name: str) -> str:
        if name == "Coffee":
            raise ValueError("that is no tea")
        return name


def test_workers_run_what_is_enqueued(postgres: str, env: dict[str, str], model: ScriptedModel) -> None:
    model.answer = lambda messages: say(json.dumps({"name": messages[-1]["content"]}))
    with Verbatim(env=env, store=postgres) as verbatim:
        [dropped] = shaped(verbatim.enqueue("Never.", preset="bare"), shapes.Enqueued)["sessions"]
        assert verbatim.cancel(dropped)["isDone"]

        with subprocess.Popen(["node", BINARY, "worker"], env={**env, "VERBATIM_STORE": postgres}) as worker:
            try:
                enqueued = verbatim.enqueue(
                    ["Assam", {"prompt": "Coffee", "tags": {"user": "bob"}, "max_steps": 3}],
                    wait=True,
                    output=Tea,
                    preset="bare",
                    tags={"user": "ada"},
                    messages=[{"role": "user", "content": "I like tea."}, {"role": "assistant", "content": "So do I."}],
                )
            finally:
                worker.terminate()

        assam, coffee = enqueued["results"]
        assert assam is not None
        assert coffee is not None
        assert assam["output"] == Tea(name="Assam")
        assert (coffee["status"], coffee["error"]["code"], "output" in coffee) == ("failed", "output_schema", False)
        assert [it["id"] for it in verbatim.sessions(tags={"user": "bob"})] == [coffee["session"]]
    assert [b"I like tea." in body for body in model.bodies] == [True, True]


def test_enqueue_needs_postgres(verbatim: Verbatim) -> None:
    with pytest.raises(VerbatimError, match="PostgreSQL"):
        verbatim.enqueue("Hi.")
