import json
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

from scripted_model import PATIENCE, Reply, ScriptedModel, call, say

ROOT = Path(__file__).resolve().parents[2]


def python(env: dict[str, str], *arguments: str | Path) -> subprocess.CompletedProcess[str]:
    return subprocess.run([sys.executable, *arguments], env=env, capture_output=True, text=True, timeout=PATIENCE)


def test_the_batch_example(env: dict[str, str], model: ScriptedModel, workspace: Path) -> None:
    for n in range(8):
        (workspace / f"module{n}.py").write_text(f"SECRET = {n}\n")

    def answer(messages: list[Any]) -> Reply:
        last = messages[-1]
        if last["role"] == "tool":
            return say(last["content"])
        name = last["content"].rpartition("Read ")[2].partition(". ")[0]
        return 400 if name == "module7.py" else call("read", path=name)

    model.answer = answer
    done = python(env, ROOT / "python/examples/batch.py", workspace, "--jobs=3")
    assert (done.returncode, done.stderr) == (1, "7 of 8 modules completed, for $0.0280.\n")
    results = {result["module"]: result for result in map(json.loads, done.stdout.splitlines())}
    assert all(f"SECRET = {n}" in results[f"module{n}.py"]["text"] for n in range(7))
    assert results["module7.py"]["status"] == "failed"


def test_the_first_snippets_of_the_docs(env: dict[str, str], model: ScriptedModel) -> None:
    page = (ROOT / "docs/python.md").read_text(encoding="utf-8").partition("## Approvals and questions")[0]
    snippets = "".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    program = 'email = "An invoice."\n' + re.sub(r'model="[^"]+"', 'model="scripted/model"', snippets)
    invoice = json.dumps({"supplier": "Acme", "cents": 120})
    model.script(say("Assam."), call("add", a=2, b=3), *map(say, ["Five.", invoice, "Once.", "Read.", "Fixed."]))
    done = python(env, "-c", program)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout.startswith("Assam.\n120\nOnce.{'requests': 1,")
    assert b"Now fix it." in model.bodies[-1]
