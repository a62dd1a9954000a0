import json
import os
import threading
from collections.abc import Iterator
from pathlib import Path

import pytest
from scripted_model import ScriptedModel

from verbatim_agent import Verbatim

BINARY = os.path.abspath(os.environ.get("VERBATIM_BIN") or Path(__file__).parents[2] / "dist/cli/main.cjs")


@pytest.fixture
def model() -> Iterator[ScriptedModel]:
    with ScriptedModel() as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield server
        server.is_over.set()
        server.shutdown()


@pytest.fixture(autouse=True)
def workspace(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> Path:
    folder = tmp_path / "workspace"
    folder.mkdir()
    monkeypatch.chdir(folder)
    return folder


@pytest.fixture
def env(tmp_path: Path, model: ScriptedModel) -> dict[str, str]:
    """Nothing of the user's but the search paths, and a throwaway home whose default model is the scripted one."""
    home = tmp_path / "home"
    (home / ".verbatim").mkdir(parents=True)
    config = {
        "model": "scripted/model",
        "providers": {"scripted": {"baseUrl": model.url}},
        "models": {"scripted/model": {"contextWindow": 10_000_000, "price": {"input": 10, "output": 100}}},
    }
    (home / ".verbatim/config.yaml").write_text(json.dumps(config))
    inherited = {name: os.environ[name] for name in ("PATH", "PYTHONPATH") if name in os.environ}
    return {**inherited, "HOME": str(home), "VERBATIM_BIN": BINARY, "SCRIPTED_API_KEY": "dummy"}


@pytest.fixture
def verbatim(env: dict[str, str]) -> Iterator[Verbatim]:
    with Verbatim(env=env) as client:
        yield client
