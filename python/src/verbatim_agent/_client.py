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
from ._options import Composition, ExperimentOptions, ReplayOptions, known, optional, words
from ._process import Process
from ._running import Running
from ._store import choose_store
from ._tap import Tap, serve

RequestNumber = int | Literal["last"]


class Verbatim(Running):
    """Runs the `verbatim` command, one process a call. Threads may share it.

    A `session` is an id, a unique prefix of one, or "last".

        with Verbatim() as verbatim:
            print(verbatim.run("Why does the build fail?")["text"])
    """

    def __init__(
        self,
        *,
        binary: StrPath | None = None,
        home: StrPath | None = None,
        store: StrPath | None = None,
        env: Mapping[str, str] | None = None,
    ) -> None:
        """`binary` is by default $VERBATIM_BIN, or `verbatim` on the PATH. `env` takes the place of `os.environ`.

        `store` is a SQLite file, a postgres:// URL, or ":memory:" for one that lasts until `close`.
        """
        environment = dict(os.environ if env is None else env)
        command = _command(binary, environment)
        if home is not None:
            environment["VERBATIM_HOME"] = os.path.abspath(home)
        clean_up = choose_store(store, environment)
        self._jobs = Jobs(command, environment, clean_up)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Cancels whatever is running, in any thread, and waits for it to end. Later calls raise `closed`."""
        self._jobs.close()

    def sessions(
        self,
        *,
        search: str | None = None,
        all_words: bool = False,
        tags: Mapping[str, str] | None = None,
        by: str | None = None,
        limit: int | None = None,
    ) -> list[shapes.Session]:
        """Newest first. With `search`, those whose conversation holds that text, or with `all_words` all its words.

        With `tags`, those that have all of them. `by="tag:user"` puts those together that have the same `user`.
        """
        options = {"search": search, "all_words": all_words, "tag": _tag_words(tags), "by": by, "limit": limit}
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
        return cast(shapes.Verification, self._json("verify", {"all": session is None}, *optional(session)))

    def replay(self, session: StrPath, **options: Unpack[ReplayOptions]) -> shapes.Replay:
        """Whether a session, or the export at a path, would send the same bytes again."""
        if _is_path(session) and os.path.isdir(session):
            raise VerbatimError("usage", f"{os.fspath(session)} is a folder. Give it to replay_all.")
        name, flags = _replay_name(session), _replay_flags(options)
        if flags.get("tools"):
            return cast(shapes.Replay, self._with_hooks("replay", name, options=flags))
        return cast(shapes.Replay, self._json("replay", flags, name))

    def replay_all(self, *sessions: StrPath, **options: Unpack[ReplayOptions]) -> shapes.ReplaySuite:
        """Replays sessions, exports and folders of exports. One that cannot be replayed is a result too."""
        names, flags = list(map(_replay_name, sessions)), _replay_flags(options)
        if flags.get("tools"):
            return cast(shapes.ReplaySuite, self._with_hooks("replay", names, options=flags))
        return cast(shapes.ReplaySuite, self._json("replay", {**flags, "summary": True}, *names))

    def why(
        self, session: str | None, text: str, *, ignore_case: bool = False, request: RequestNumber | None = None
    ) -> shapes.Why:
        """Each place that holds a text, and the requests that showed it. With no session, over the whole store."""
        flags = {"ignore_case": ignore_case, "request": request}
        return cast(shapes.Why, self._json("why", flags, *optional(session), text))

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

    def cache_causes(
        self, session: str | None = None, *, since: datetime | str = "1970-01-01", time_zone: str | None = None
    ) -> shapes.CacheCauses:
        """The breaks of the cache by cause: in a session and its descendants, or in the whole store."""
        flags = {"since": _moment(since), "time_zone": time_zone}
        return cast(shapes.CacheCauses, self._json("cache", flags, *optional(session)))

    def cost(
        self,
        session: str | None = None,
        *,
        since: datetime | str | None = None,
        tags: Mapping[str, str] | None = None,
        by: str | None = None,
        as_: str | None = None,
        time_zone: str | None = None,
    ) -> shapes.Cost:
        """Of a session and its descendants, or of the whole store. `as_` prices the same tokens at another model.

        `by` is "project", or a tag as in "tag:user".
        """
        flags = {"since": _moment(since), "tag": _tag_words(tags), "by": by, "as": as_, "time_zone": time_zone}
        return cast(shapes.Cost, self._json("cost", flags, *optional(session)))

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
        flags = {"by": by, "request": request, "since": _moment(since), "series": series}
        return cast(shapes.Context, self._json("context", flags, *optional(session)))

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
        flags = {"html": path, "by": by, "since": _moment(since), "time_zone": time_zone, "force": force}
        return cast(shapes.ContextPage, self._json("context", flags, *optional(session)))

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

    def project(self, session: str, projection: str) -> Any:
        """The state of the projection with this name, which a plugin in the user's config adds."""
        return self._library("project", session, projection)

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
        tags: Mapping[str, str] | None = None,
        replay: StrPath | None = None,
        strict: bool = False,
        mask: Sequence[str] | None = None,
    ) -> AbstractContextManager[Tap]:
        """A proxy that logs an SDK's requests to `upstream`, or answers them from the recording `replay`."""
        name = os.path.abspath(replay) if isinstance(replay, os.PathLike) else replay
        recording = {"upstream": upstream, "keep_responses": keep_responses or None, "tag": _tag_words(tags)}
        return serve(self._jobs, {**recording, "replay": name, "strict": strict, "mask": mask or None})

    def rename(self, session: str, title: str) -> shapes.Renamed:
        """Gives a session a title, also while another process has it open."""
        return cast(shapes.Renamed, self._json("rename", {}, session, title))

    def rm(self, session: str, *, purge: bool = False) -> shapes.Removal:
        """Removes a session and its children. `purge` takes its forks too, and erases every trace."""
        return cast(shapes.Removal, self._json("rm", {"purge": purge}, session))

    def prune(self, *, older_than: datetime | str, dry_run: bool = False) -> shapes.Pruning:
        """Removes the trees whose last activity is older than an age such as "90d", or than a moment."""
        return cast(shapes.Pruning, self._json("prune", {"older_than": _moment(older_than), "dry_run": dry_run}))

    def backup(self, file: StrPath) -> shapes.Backup:
        """Copies the store to a new file, also while sessions run."""
        return cast(shapes.Backup, self._json("backup", {}, file))

    def models(
        self, provider: str | None = None, *, base_url: str | None = None, update: bool = False
    ) -> shapes.Models:
        """What a provider offers, or each one that is set up. `update` first fetches the public catalogue."""
        return cast(shapes.Models, self._json("models", {"base_url": base_url, "update": update}, *optional(provider)))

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


def _read_bytes(process: Process) -> bytes:
    output = process.output(b"")
    if not process.succeeded:
        raise process.failure()
    return output


def _tag_words(tags: Mapping[str, str] | None) -> list[str] | None:
    for name in tags or ():
        if "=" in name:
            raise VerbatimError("usage", f"The name of the tag {name!r} cannot hold a '='.")
    return [f"{name}={value}" for name, value in tags.items()] if tags else None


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


def _encoded(text: str, subject: str) -> bytes:
    try:
        return text.encode()
    except UnicodeEncodeError as error:
        raise VerbatimError("usage", f"{subject} holds a lone surrogate, which UTF-8 cannot carry.") from error


def _moment(when: datetime | str | None) -> str | None:
    return when.astimezone(UTC).isoformat() if isinstance(when, datetime) else when
