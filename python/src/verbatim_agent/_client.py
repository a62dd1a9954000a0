import json
import os
import shutil
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from datetime import UTC, datetime
from typing import Any, Literal, Self, Unpack, cast

from . import shapes
from ._declared import StrPath
from ._errors import VerbatimError
from ._jobs import Jobs
from ._options import Composition, ExperimentOptions, ReplayOptions, RunOptions, Settings, known, words
from ._process import Process
from ._tap import Tap, serve
from ._turn import Turn

RequestNumber = int | Literal["last"]


class Verbatim:
    """Runs the `verbatim` command, one process a call. Threads may share it.

    A `session` is an id, a unique prefix of one, or "last".

        with Verbatim() as verbatim:
            print(verbatim.run("Why does the build fail?")["text"])
    """

    def __init__(
        self, *, binary: StrPath | None = None, home: StrPath | None = None, env: Mapping[str, str] | None = None
    ) -> None:
        """`binary` is by default $VERBATIM_BIN, or `verbatim` on the PATH. `env` takes the place of `os.environ`."""
        environment = dict(os.environ if env is None else env)
        if home is not None:
            environment["VERBATIM_HOME"] = os.path.abspath(home)
        self._jobs = Jobs(_command(binary, environment), environment)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Cancels whatever is running, in any thread, and waits for it to end. Later calls raise `closed`."""
        self._jobs.close()

    def run(self, prompt: str, **options: Unpack[RunOptions]) -> shapes.Result:
        """Runs one turn, with `resume` in an older session. A turn that fails is a result, not an exception."""
        return cast(shapes.Result, self._json("run", _run_flags(options), stdin=_encoded(prompt)))

    def stream(self, prompt: str, **options: Unpack[RunOptions]) -> Turn:
        """Starts one turn, and returns once its session is open.

        turn = verbatim.stream("Fix the test.")
        for event in turn:
            print(event["type"])
        """
        return Turn(self._jobs, words("run", {"events": True, **_run_flags(options)}), _encoded(prompt))

    def resume(self, session: str, **options: Unpack[Settings]) -> shapes.Result:
        """Goes on with no prompt: takes waiting mail, and stays until the last wake-up has rung."""
        flags = {**known(options, Settings), "from_program": True}
        return cast(shapes.Result, self._json("resume", flags, session))

    def sessions(
        self, *, search: str | None = None, all_words: bool = False, limit: int | None = None
    ) -> list[shapes.Session]:
        """Newest first. With `search`, those whose conversation holds that text, or with `all_words` all its words."""
        options = {"search": search, "all_words": all_words, "limit": limit}
        return cast(list[shapes.Session], self._json("sessions", options))

    def log(self, session: str) -> list[shapes.Event]:
        """The session's events."""
        return cast(list[shapes.Event], self._json("log", {}, session))

    def request(self, session: str, n: RequestNumber) -> shapes.Request:
        """Request `n`, counted from 1, rebuilt from the log."""
        return cast(shapes.Request, self._json("request", {}, session, n))

    def request_bytes(self, session: str, n: RequestNumber) -> bytes:
        """The exact body of request `n`."""
        try:
            return self._jobs.call(words("request", {"raw": True}, session, n), _read_bytes)
        except VerbatimError as error:
            # With --raw an error has no code. The same question in JSON fails with one.
            if error.code == "unknown" and self.request(session, n)["kind"] == "unavailable":
                raise VerbatimError("unavailable", f"Request {n} of session {session} has no bytes.") from error
            raise

    def verify(self, session: str | None = None) -> shapes.Verification:
        """Checks a session and its descendants, or with no argument the whole store."""
        return cast(shapes.Verification, self._json("verify", {"all": session is None}, *_optional(session)))

    def replay(self, session: StrPath, **options: Unpack[ReplayOptions]) -> shapes.Replay:
        """Whether a session, or the export at a path, would send the same bytes again."""
        if _is_path(session) and os.path.isdir(session):
            raise VerbatimError("usage", f"{os.fspath(session)} is a folder. Give it to replay_all.")
        return cast(shapes.Replay, self._json("replay", _replay_flags(options), _replay_name(session)))

    def replay_all(self, *sessions: StrPath, **options: Unpack[ReplayOptions]) -> shapes.ReplaySuite:
        """Replays sessions, exports and folders of exports. One that cannot be replayed is a result too."""
        flags = {**_replay_flags(options), "summary": True}
        return cast(shapes.ReplaySuite, self._json("replay", flags, *map(_replay_name, sessions)))

    def why(
        self, session: str | None, text: str, *, ignore_case: bool = False, request: RequestNumber | None = None
    ) -> shapes.Why:
        """Each place that holds a text, and the requests that showed it. With no session, over the whole store."""
        flags = {"ignore_case": ignore_case, "request": request}
        return cast(shapes.Why, self._json("why", flags, *_optional(session), text))

    def parts(self, session: str, n: RequestNumber) -> list[shapes.RequestPart]:
        """The parts of request `n` that an experiment can remove or replace."""
        return cast(list[shapes.RequestPart], self._json("whatif", {"parts": True}, session, n))

    def whatif(
        self,
        session: str,
        n: RequestNumber,
        *,
        without: Sequence[str | int] = (),
        replace: Mapping[str, str] | None = None,
        samples: int | None = None,
        dry_run: bool = False,
        **options: Unpack[ExperimentOptions],
    ) -> shapes.WhatIf:
        """Sends request `n` again without some parts, or with other texts for them. No tool runs."""
        flags: dict[str, object] = {"without": without or None, "samples": samples, "dry_run": dry_run}
        with tempfile.TemporaryDirectory() as folder:
            flags["replace"] = _write_replacements(replace or {}, folder) or None
            return cast(shapes.WhatIf, self._json("whatif", {**flags, **known(options, ExperimentOptions)}, session, n))

    def bisect(
        self,
        session: str,
        n: RequestNumber,
        *,
        match: str | None = None,
        ignore_case: bool = False,
        judge: str | None = None,
        judge_model: str | None = None,
        judge_base_url: str | None = None,
        dry_run: bool = False,
        **options: Unpack[ExperimentOptions],
    ) -> shapes.Bisection:
        """Finds the lines of request `n` that a behaviour needs. `match` is a JavaScript regular expression."""
        pattern = {"match": match, "ignore_case": ignore_case}
        judging = {"judge": judge, "judge_model": judge_model, "judge_base_url": judge_base_url}
        flags = {**pattern, **judging, "dry_run": dry_run, **known(options, ExperimentOptions)}
        return cast(shapes.Bisection, self._json("bisect", flags, session, n))

    def experiments(self, session: str) -> list[shapes.Experiment]:
        """The experiments on a session's requests, the most recently written first."""
        return cast(list[shapes.Experiment], self._json("experiments", {}, session))

    def diff(self, session: str, n: RequestNumber, m: RequestNumber) -> shapes.Diff:
        """What changed from request `n` to request `m`."""
        return cast(shapes.Diff, self._json("diff", {}, session, n, m))

    def cache(self, session: str) -> shapes.Cache:
        """The hits of the prompt cache, and what broke it."""
        return cast(shapes.Cache, self._json("cache", {}, session))

    def cache_causes(self, session: str | None = None, *, since: datetime | str = "1970-01-01") -> shapes.CacheCauses:
        """The breaks of the cache by cause: in a session and its descendants, or in the whole store."""
        return cast(shapes.CacheCauses, self._json("cache", {"since": _moment(since)}, *_optional(session)))

    def cost(
        self,
        session: str | None = None,
        *,
        since: datetime | str | None = None,
        by: Literal["project"] | None = None,
        as_: str | None = None,
        time_zone: str | None = None,
    ) -> shapes.Cost:
        """Of a session and its descendants, or of the whole store. `as_` prices the same tokens at another model."""
        flags = {"since": _moment(since), "by": by, "as": as_, "time_zone": time_zone}
        return cast(shapes.Cost, self._json("cost", flags, *_optional(session)))

    def context(
        self,
        session: str | None = None,
        *,
        by: Literal["source", "tool", "file", "project"] | None = None,
        request: RequestNumber | None = None,
        since: datetime | str | None = None,
        series: bool = False,
    ) -> shapes.Context:
        """What the input of a request, of a session and its descendants, or of the whole store was spent on."""
        when = since.astimezone(UTC).isoformat() if isinstance(since, datetime) else since
        flags = {"by": by, "request": request, "since": when, "series": series}
        return cast(shapes.Context, self._json("context", flags, *_optional(session)))

    def context_html(
        self,
        path: StrPath,
        session: str | None = None,
        *,
        by: Literal["source", "tool", "file", "project"] | None = None,
        since: datetime | str | None = None,
        time_zone: str | None = None,
        force: bool = False,
    ) -> shapes.ContextPage:
        """Writes a session's context, or else the usage of the whole store, as one HTML page to share."""
        when = since.astimezone(UTC).isoformat() if isinstance(since, datetime) else since
        flags = {"html": path, "by": by, "since": when, "time_zone": time_zone, "force": force}
        return cast(shapes.ContextPage, self._json("context", flags, *_optional(session)))

    def tree(self, session: str) -> shapes.Tree:
        """A session and its descendants, each with its status and its own usage."""
        return cast(shapes.Tree, self._json("tree", {}, session))

    def changes(
        self, session: str, *, from_: int | None = None, to: int | None = None, diff: bool = False
    ) -> shapes.Changes:
        """The net change to the files by a session and its children, after the event `from_` and up to `to`."""
        return cast(shapes.Changes, self._json("changes", {"from": from_, "to": to, "diff": diff}, session))

    def patch(self, session: str, *, from_: int | None = None, to: int | None = None) -> bytes:
        """The same changes as a patch for `git apply`. `changes` names the files that it has to leave out."""
        try:
            return self._jobs.call(words("changes", {"patch": True, "from": from_, "to": to}, session), _read_bytes)
        except VerbatimError as error:
            # With --patch an error has no code. The same question in JSON fails with one.
            if error.code == "unknown":
                self.changes(session, from_=from_, to=to)
            raise

    def blame(self, path: StrPath) -> shapes.Blame:
        """Which session, call and request wrote each line of a file."""
        return cast(shapes.Blame, self._json("blame", {}, os.fspath(path)))

    def agent_trace(self, path: StrPath) -> dict[str, Any]:
        """The same as a record in the Agent Trace format."""
        return cast(dict[str, Any], self._json("blame", {"agent_trace": True}, os.fspath(path)))

    def undo(
        self,
        session: str,
        *,
        to: int | None = None,
        force: bool = False,
        dry_run: bool = False,
        cwd: StrPath | None = None,
    ) -> shapes.Undo:
        """Takes back the last turn that changed files, or goes to the event `to`. A conflict is a result."""
        flags = {"to": to, "force": force, "dry_run": dry_run, "cwd": cwd}
        return cast(shapes.Undo, self._json("undo", flags, session))

    def fork(
        self, session: str, *, at: int | None = None, worktree: StrPath | None = None, cwd: StrPath | None = None
    ) -> shapes.Fork:
        """Starts a session that goes on from the event `at`. A new folder `worktree` gets the files of that moment."""
        return cast(shapes.Fork, self._json("fork", {"at": at, "worktree": worktree, "cwd": cwd}, session))

    def export(
        self,
        session: str,
        path: StrPath,
        *,
        format: Literal["jsonl", "markdown"] | None = None,
        force: bool = False,
        files: bool = False,
    ) -> shapes.Export:
        """Writes a session to a file, which it replaces only with `force`. `files` adds changed files' content."""
        flags = {"output": path, "format": format, "force": force, "files": files}
        return cast(shapes.Export, self._json("export", flags, session))

    def import_(self, path: StrPath | None = None) -> shapes.Import:
        """Adds the sessions of an export, or of another agent's logs. With no path, it looks in the agents' homes."""
        paths = [] if path is None else [path]
        return cast(shapes.Import, self._json("import", {}, *paths))

    def tap(
        self,
        *,
        upstream: str | None = None,
        keep_responses: bool = False,
        replay: StrPath | None = None,
        strict: bool = False,
        mask: Sequence[str] | None = None,
    ) -> AbstractContextManager[Tap]:
        """A proxy that logs an SDK's requests to `upstream`, or answers them from the recording `replay`."""
        name = os.path.abspath(replay) if isinstance(replay, os.PathLike) else replay
        recording = {"upstream": upstream, "keep_responses": keep_responses or None}
        return serve(self._jobs, {**recording, "replay": name, "strict": strict, "mask": mask or None})

    def rename(self, session: str, title: str) -> shapes.Renamed:
        """Gives a session a title, also while another process has it open."""
        return cast(shapes.Renamed, self._json("rename", {}, session, title))

    def rm(self, session: str, *, purge: bool = False) -> shapes.Removal:
        """Removes a session and its children. `purge` takes its forks too, and erases every trace."""
        return cast(shapes.Removal, self._json("rm", {"purge": purge}, session))

    def models(
        self, provider: str | None = None, *, base_url: str | None = None, update: bool = False
    ) -> shapes.Models:
        """What a provider offers, or each one that is set up. `update` first fetches the public catalogue."""
        return cast(shapes.Models, self._json("models", {"base_url": base_url, "update": update}, *_optional(provider)))

    def mcp_list(self, *, cwd: StrPath | None = None) -> shapes.McpServers:
        """The MCP servers that the command would have in a workspace. None of them is started."""
        return cast(shapes.McpServers, self._json("mcp list", {"cwd": cwd}))

    def mcp_add(
        self, name: str, entry: Mapping[str, object], *, scope: shapes.McpScope = "user", cwd: StrPath | None = None
    ) -> shapes.McpAddition:
        """Adds an MCP server by its entry, as `mcp.json` has it."""
        options = {"scope": scope, "cwd": cwd}
        return cast(shapes.McpAddition, self._json("mcp add-json", options, name, "-", stdin=_as_json(entry)))

    def mcp_remove(
        self, name: str, *, scope: shapes.McpScope | None = None, cwd: StrPath | None = None
    ) -> shapes.McpRemoval:
        """Takes an MCP server out of Verbatim's files."""
        return cast(shapes.McpRemoval, self._json("mcp remove", {"scope": scope, "cwd": cwd}, name))

    def _json(self, command: str, options: Mapping[str, object], *positionals: object, stdin: bytes = b"") -> Any:
        arguments = words(command, {"json": True, **options}, *positionals)
        return self._jobs.call(arguments, lambda process: process.json(stdin))


def _read_bytes(process: Process) -> bytes:
    output = process.output(b"")
    if not process.succeeded:
        raise process.failure()
    return output


def _run_flags(options: RunOptions) -> dict[str, object]:
    """The command uses other programs' set-ups and slash commands by default. A program has to ask for each."""
    flags = dict(known(options, RunOptions))
    flags["from_program"] = True
    flags["no_commands"] = not flags.pop("commands", None)
    return flags


def _is_path(session: StrPath) -> bool:
    """The command tells a path from an id by a dot or a slash."""
    return not isinstance(session, str) or any(mark in session for mark in "./")


def _replay_name(session: StrPath) -> str:
    return session if isinstance(session, str) else os.path.abspath(session)


def _replay_flags(options: ReplayOptions) -> dict[str, object]:
    """A replay inherits no rule and no mask, so an empty list of them has nothing to take back."""
    flags = known(options, ReplayOptions)
    inherited = Composition.__annotations__
    return {name: value for name, value in flags.items() if name in inherited or value not in ([], (), False)}


def _write_replacements(texts: Mapping[str, str], folder: str) -> list[str]:
    """The command takes each replacement as a file."""
    pairs = []
    for index, (part, text) in enumerate(texts.items()):
        path = os.path.join(folder, str(index))
        with open(path, "wb") as file:
            file.write(_encoded(text, "A replacement"))
        pairs.append(f"{part}={path}")
    return pairs


def _as_json(entry: Mapping[str, object]) -> bytes:
    """An entry goes by stdin, because it may hold a key and other users can see a command line."""
    return json.dumps(dict(entry)).encode()


def _command(binary: StrPath | None, env: Mapping[str, str]) -> list[str]:
    name = os.fspath(binary or env.get("VERBATIM_BIN") or "verbatim")
    # A built file need not be executable.
    is_script = name.endswith((".js", ".cjs", ".mjs"))
    found = name if is_script and os.path.isfile(name) else shutil.which(name, path=env.get("PATH"))
    if found is None:
        raise VerbatimError("cannot_start", f"Cannot find {name}. Install Verbatim, or name it in VERBATIM_BIN.")
    return [*(["node"] if is_script else []), os.path.abspath(found)]


def _encoded(text: str, subject: str = "The prompt") -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError as error:
        raise VerbatimError("usage", f"{subject} holds a lone surrogate, which UTF-8 cannot carry.") from error


def _moment(when: datetime | str | None) -> str | None:
    return when.astimezone(UTC).isoformat() if isinstance(when, datetime) else when


def _optional(word: str | None) -> list[str]:
    return [] if word is None else [word]
