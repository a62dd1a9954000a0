"""The command's JSON, as it is printed. Later releases may add keys."""

from collections.abc import Sequence
from typing import Any, Generic, Literal, NotRequired, TypedDict, TypeVar

from ._declared import TreeLimits

__all__ = [
    "Answered",
    "Approval",
    "ApprovalAnswer",
    "ApprovalRequest",
    "Backup",
    "Bisection",
    "Blame",
    "BlamedLine",
    "Cache",
    "CacheCauses",
    "Cancellation",
    "ChangedFile",
    "Changes",
    "ConfigReport",
    "Context",
    "ContextPage",
    "Cost",
    "Delta",
    "Diff",
    "Enqueued",
    "EvalProgress",
    "Evaluation",
    "Event",
    "Experiment",
    "Export",
    "Fork",
    "Import",
    "LiveOutput",
    "McpAddition",
    "McpRemoval",
    "McpScope",
    "McpServers",
    "Message",
    "Models",
    "OutputResult",
    "Pruning",
    "Question",
    "Refusal",
    "Removal",
    "Renamed",
    "Replay",
    "ReplaySuite",
    "Request",
    "RequestPart",
    "Result",
    "Session",
    "ShellResult",
    "Tree",
    "TreeNode",
    "Undo",
    "Usage",
    "Verification",
    "WhatIf",
    "Why",
    "Withdrawn",
]

_Status = Literal["completed", "failed", "cancelled", "limit", "waiting", "interrupted", "running", "idle"]


class Usage(TypedDict):
    """`requests` counts those that were answered. `usd` is None when a price is unknown."""

    requests: int
    uncachedInput: int
    cacheRead: int
    cacheWrite: int
    output: int
    usd: float | None


class _Problem(TypedDict):
    code: str
    message: str


class Approval(TypedDict):
    """A call that waits for `Verbatim.answer`."""

    id: str
    session: str
    tool: str
    input: Any
    title: str
    rule: str
    justification: NotRequired[str]
    askedAt: str


class Answered(TypedDict):
    id: str
    session: str
    needsResume: bool


class _Outcome(TypedDict):
    session: str
    status: Literal["completed", "failed", "cancelled", "limit", "waiting"]
    text: str
    usage: Usage
    truncated: NotRequired[bool]
    error: NotRequired[_Problem]
    approvals: NotRequired[list[Approval]]


class Result(_Outcome):
    """`usage` is that of this turn, with its descendants. `output` is the JSON that matches an `output_schema`."""

    output: NotRequired[Any]


_Output = TypeVar("_Output")


class OutputResult(_Outcome, Generic[_Output]):
    """The result of a turn that was given `output`. It has an `output` if it has completed."""

    output: NotRequired[_Output]


class _TextPart(TypedDict):
    type: Literal["text"]
    text: str


class Message(TypedDict):
    role: Literal["user", "assistant"]
    content: str | Sequence[_TextPart]


class Delta(TypedDict):
    """A piece of a reply."""

    type: Literal["text", "reasoning", "call"]
    text: str
    session: str
    request: int


class LiveOutput(TypedDict):
    session: str
    call: str
    text: str


class _Host(TypedDict):
    name: str
    port: int


class _ProposedChange(TypedDict):
    path: str
    before: str | None
    after: str


class ApprovalRequest(TypedDict):
    """What `on_approval` is asked."""

    session: str
    seq: int
    title: str
    rule: str
    call: NotRequired[str]
    justification: NotRequired[str]
    host: NotRequired[_Host]
    answers: NotRequired[list[str]]
    change: NotRequired[_ProposedChange]


class Refusal(TypedDict):
    answer: Literal["refuse"]
    reason: str


ApprovalAnswer = Literal["once", "session", "always", "registries", "registries-always", "refuse"] | Refusal


class Question(TypedDict):
    """What `on_question` is asked."""

    session: str
    question: str
    options: NotRequired[list[str]]


class ShellResult(TypedDict):
    output: str
    ending: str
    isError: bool


class Withdrawn(TypedDict):
    text: str


class Cancellation(TypedDict):
    """`isDone` is false if the process that runs the session has yet to stop it."""

    session: str
    isDone: bool


class Enqueued(TypedDict):
    """It has `results` after `wait`, in the order of the tasks. One is None if the wait was stopped before it."""

    sessions: list[str]
    results: NotRequired[list[Result | None]]


class _Score(TypedDict):
    preset: str
    model: str
    attempts: int
    passed: int
    passRate: float
    steps: float
    cacheHitRate: float
    usdPerSuccess: float | None


class Evaluation(TypedDict):
    isComplete: bool
    results: str
    scores: list[_Score]
    attempts: list[dict[str, Any]]


class EvalProgress(TypedDict):
    done: int
    total: int
    passed: int
    attempt: NotRequired[dict[str, Any]]


class _ConfigSource(TypedDict):
    path: list[str]
    layer: str


class ConfigReport(TypedDict):
    config: dict[str, Any]
    sources: list[_ConfigSource]
    notices: list[str]


class Event(TypedDict):
    """`data` depends on `type`, and plugins add types of their own."""

    session: str
    seq: int
    time: str
    type: str
    source: str
    data: Any


class _Excerpt(TypedDict):
    before: str
    match: str
    after: str


class _Found(TypedDict):
    seq: int
    excerpt: _Excerpt


class Session(TypedDict):
    id: str
    parent: str | None
    origin: str | None
    depth: int
    cwd: str
    title: str
    status: _Status
    updatedAt: str
    tags: NotRequired[dict[str, str]]
    foreign: NotRequired[str]
    match: NotRequired[_Found]
    damage: NotRequired[str]


class _Share(TypedDict):
    source: str
    tokens: int


class _Piece(_Share):
    seq: int
    label: str
    text: str


class Request(TypedDict):
    session: str
    n: int
    seq: int
    kind: Literal["rebuilt", "stored", "unavailable"]
    sha256: str | None
    bytes: int | None
    body: str | None
    sources: list[_Share]
    pieces: list[_Piece]


class _RequestCheck(TypedDict):
    session: str
    n: int
    sha256: str | None
    kind: Literal["rebuilt", "stored", "unavailable"]
    ok: bool | None


class _External(TypedDict):
    session: str
    provider: str


class _Damage(TypedDict):
    session: str
    message: str


class Verification(TypedDict):
    ok: bool
    requests: list[_RequestCheck]
    external: list[_External]
    problems: list[_Damage]
    withoutFiles: NotRequired[list[str]]


class _Change(TypedDict):
    kind: Literal["added", "removed", "changed"]
    label: str
    source: str
    diff: str


class _LoggedChange(_Change):
    seq: int


class Diff(TypedDict):
    identical: bool
    changes: list[_LoggedChange]


class _DivergedCall(TypedDict):
    id: str
    tool: str


class _Divergence(TypedDict):
    session: str
    request: int
    source: str
    diff: str
    changes: list[_Change]
    call: NotRequired[_DivergedCall]
    path: NotRequired[str]


class Replay(TypedDict):
    ok: bool
    requests: int
    divergence: _Divergence | None
    calls: NotRequired[int]
    accepted: NotRequired[_Divergence | None]


class _ReplayResult(Replay):
    name: str
    seconds: float
    error: NotRequired[_Problem]


class ReplaySuite(TypedDict):
    ok: bool
    results: list[_ReplayResult]


class _Link(TypedDict):
    kind: str
    seq: int
    text: str


class _Match(_Found):
    session: str
    type: str
    source: str
    kind: str
    firstRequest: int | None
    lastRequest: int | None
    shownIn: list[list[int]]
    removedBy: int | None
    chain: list[_Link]


class _AskedRequest(TypedDict):
    n: int
    shown: bool


class _UnseenFile(TypedDict):
    path: str
    line: int
    reason: Literal["never-read", "other-part", "instructions"]
    seq: NotRequired[int]
    detail: NotRequired[str]
    isNewer: bool


class Why(TypedDict):
    matches: list[_Match]
    request: NotRequired[_AskedRequest]
    files: NotRequired[list[_UnseenFile]]


class _CacheUse(TypedDict):
    n: int
    purpose: str
    inputTokens: int | None
    predictedCached: int
    reportedCached: int | None
    usd: NotRequired[float | None]


class _Position(TypedDict):
    part: str
    name: NotRequired[str]
    seq: int
    character: int


_Cause = Literal["model", "compaction", "tools", "system", "config", "history", "expired", "unexplained"]


class _Break(TypedDict):
    request: int
    cause: _Cause
    seq: int
    source: str
    position: _Position | None
    detail: NotRequired[str]
    lostTokens: int
    isEstimate: bool
    usd: float | None
    advice: str


class _HourCache(TypedDict):
    isUsed: bool
    afterPauses: list[int]
    savedUsd: float | None
    extraUsd: float | None
    netUsd: float | None


class Cache(TypedDict):
    requests: list[_CacheUse]
    breaks: list[_Break]
    hourCache: NotRequired[_HourCache]


class _BreakCause(TypedDict):
    cause: _Cause
    source: str
    breaks: int
    lostTokens: int
    usd: float | None
    isEstimate: bool
    worstSession: str
    worstTitle: str


class CacheCauses(TypedDict):
    """The sums are incomplete if there are `problems`."""

    causes: list[_BreakCause]
    problems: list[str]


class _Spending(TypedDict):
    knownUsd: float
    savedUsd: float | None
    wastedTokens: int
    wastedUsd: float | None
    isWasteEstimated: bool


class _Group(_Spending):
    id: str
    usage: Usage


class _SessionGroup(_Group):
    contextTokens: int | None
    title: str
    project: str
    copies: NotRequired[int]


class _Row(_Spending):
    day: str
    session: str
    model: str
    usage: Usage


class Cost(_Spending):
    """The sums are incomplete if there are `problems`."""

    total: Usage
    sessions: list[_SessionGroup]
    models: list[_Group]
    days: list[_Group]
    rows: list[_Row]
    projects: NotRequired[list[_Group]]
    tags: NotRequired[list[_Group]]
    problems: list[str]


class _Paid(TypedDict):
    """Billed input. `usd` is None when a price is unknown, and `knownUsd` is the part that has one."""

    tokens: int
    cachedTokens: int
    usd: float | None
    knownUsd: float


class _EventPlace(TypedDict):
    session: str
    seq: int


class _ContextRow(_Paid):
    key: str
    events: list[_EventPlace]


class _ContextItem(_Paid, _EventPlace):
    kind: str
    source: str
    name: NotRequired[str]
    tool: NotRequired[str]
    file: NotRequired[str]
    isImage: NotRequired[bool]
    isRead: NotRequired[bool]
    firstRequest: int | None
    isFirstRequestLeftOut: NotRequired[bool]
    requests: int


class _UnusedTools(TypedDict):
    kind: Literal["unused-tools"]
    server: str
    tools: list[str]
    isServerUsed: bool
    tokens: int
    usd: float | None
    events: list[_EventPlace]


class _RepeatedReads(TypedDict):
    kind: Literal["repeated-reads"]
    file: str
    reads: int
    repetitions: int
    tokens: int
    usd: float | None
    events: list[_EventPlace]


class _HourCacheAdvice(TypedDict):
    kind: Literal["hour-cache"]
    pauses: int
    savedUsd: float
    extraUsd: float
    usd: float


class _ProfiledRequest(TypedDict):
    session: str
    n: int
    isCounted: bool


class _ContextPoint(TypedDict):
    """`stack` has the tokens of each of the series' `sources`, in that order."""

    request: int
    seq: int
    time: str
    isStep: bool
    tokens: int
    cachedTokens: int
    usd: float | None
    stack: list[int]


class _Compaction(TypedDict):
    seq: int
    time: str
    afterRequest: int


class _ContextSeries(TypedDict):
    sources: list[str]
    points: list[_ContextPoint]
    breaks: list[_Break]
    compactions: list[_Compaction]


class ContextPage(TypedDict):
    """The page's sums are incomplete if there are `problems`."""

    file: str
    bytes: int
    problems: list[str]


class Context(TypedDict):
    """The rows add up to the total. The sums are incomplete if there are `problems`."""

    by: Literal["source", "tool", "file", "project"]
    total: _Paid
    requests: int
    rows: list[_ContextRow]
    items: list[_ContextItem]
    advice: list[_UnusedTools | _RepeatedReads | _HourCacheAdvice]
    isEstimate: bool
    request: NotRequired[_ProfiledRequest]
    series: NotRequired[_ContextSeries]
    problems: list[str]


class TreeNode(TypedDict):
    """`usage` is its own, without its descendants'."""

    id: str
    parent: str | None
    depth: int
    provider: NotRequired[str]
    name: NotRequired[str]
    title: str
    status: _Status
    usage: Usage
    children: list["TreeNode"]


class _Spent(TypedDict):
    agents: int
    usd: float


class Tree(TreeNode):
    total: Usage
    limits: TreeLimits
    spent: _Spent
    hasGrants: bool


class _Mode(TypedDict):
    before: str
    after: str


class ChangedFile(TypedDict):
    path: str
    status: Literal["added", "modified", "deleted"]
    session: str
    seq: int
    tool: str
    added: int
    removed: int
    overlapped: NotRequired[bool]
    mixed: NotRequired[bool]
    binary: NotRequired[bool]
    renamedFrom: NotRequired[str]
    mode: NotRequired[_Mode]
    diff: NotRequired[str]


class _PathAndReason(TypedDict):
    path: str
    reason: str


class Changes(TypedDict):
    files: list[ChangedFile]
    skipped: list[_PathAndReason]
    warnings: list[str]


class BlamedLine(TypedDict):
    line: int
    text: str
    session: str | None
    seq: int | None
    request: int | None
    tool: NotRequired[str]
    call: NotRequired[str]
    time: NotRequired[str]
    overlapped: NotRequired[bool]


class Blame(TypedDict):
    path: str
    lines: list[BlamedLine]
    warnings: list[str]


class Undo(TypedDict):
    session: str
    to: int
    restored: list[str]
    conflicts: list[str]
    conflictReasons: list[_PathAndReason]
    forced: list[str]
    skipped: list[_PathAndReason]
    warnings: list[str]
    redo: NotRequired[int]
    finished: NotRequired[bool]


class RequestPart(TypedDict):
    """`id` is what `whatif` calls the part."""

    id: str
    seq: int
    source: str
    kind: Literal["section", "tool", "message", "reply", "result"]
    label: str
    text: str
    tokens: int
    reply: NotRequired[str]


class _Edit(TypedDict):
    part: str
    lines: NotRequired[list[int]]
    text: NotRequired[str]


class _AnsweredCall(TypedDict):
    name: str
    arguments: str


class _Answer(TypedDict):
    text: str
    calls: list[_AnsweredCall]


class _Sample(_Answer):
    request: int
    stop: str


class _Estimate(TypedDict):
    model: str
    baseUrl: str
    requests: int
    inputTokens: int
    outputTokens: int
    usd: float | None
    uncachedUsd: float | None
    serverTools: NotRequired[list[str]]


class WhatIf(TypedDict):
    """`stopped` says why there are fewer samples than were asked for. A dry run has no `session`."""

    session: str | None
    edits: list[_Edit]
    estimate: _Estimate
    original: _Answer | None
    samples: list[_Sample]
    usage: Usage
    stopped: NotRequired[_Problem]


class _Counts(TypedDict):
    hits: int
    samples: int


class _NeededLines(_Counts):
    """The counts are with its whole group taken out. `lines` is None if the cause is the whole part."""

    group: int
    part: str
    seq: int
    source: str
    label: str
    lines: list[list[int]] | None
    excerpt: str
    isGiven: bool
    why: _Match | None


class _BisectEstimate(_Estimate):
    judge: NotRequired[_Estimate]


class Bisection(TypedDict):
    """The behaviour needs every group of `causes`. Within a group, any one suffices. A dry run has no `session`."""

    session: str | None
    ending: Literal["complete", "rare", "unconditional", "unclear", "stopped"]
    isInOriginal: bool | None
    baseline: _Counts
    causes: list[_NeededLines]
    estimate: _BisectEstimate
    usage: Usage
    stopped: NotRequired[_Problem]


class _Probe(TypedDict):
    seq: int
    edits: list[_Edit]
    samples: list[_Sample]


class _SideQuestion(TypedDict):
    seq: int
    text: str
    samples: list[_Sample]


class Experiment(TypedDict):
    """It has no `result` until it is finished."""

    session: str
    createdAt: str
    kind: str
    question: dict[str, Any]
    origin: str
    request: int
    original: _Answer | None
    model: str
    baseUrl: str
    probes: list[_Probe]
    sideQuestions: list[_SideQuestion]
    sent: int
    usage: Usage
    maxRequests: NotRequired[int]
    maxCost: NotRequired[float]
    result: NotRequired[dict[str, Any]]


class Fork(TypedDict):
    session: str
    worktree: NotRequired[str]
    skipped: NotRequired[list[_PathAndReason]]
    warnings: NotRequired[list[str]]


class Export(TypedDict):
    file: str
    format: Literal["jsonl", "markdown"]
    bytes: int


class Import(TypedDict):
    sessions: list[str]
    changed: list[str]
    skipped: list[str]


class _Kept(TypedDict):
    session: str
    events: int


class Renamed(TypedDict):
    session: str
    title: str


class Removal(TypedDict):
    removed: list[str]
    kept: list[_Kept]
    origin: NotRequired[str]


class _Spared(TypedDict):
    session: str
    title: str
    reason: Literal["live", "approval", "mail", "queued", "wakeup", "unmerged", "damaged", "fork"]
    heldBy: str


class Pruning(TypedDict):
    before: str
    dryRun: bool
    removed: list[str]
    spared: list[_Spared]
    bytesBefore: NotRequired[int]
    bytesAfter: NotRequired[int]
    warning: NotRequired[str]


class Backup(TypedDict):
    file: str
    bytes: int
    sessions: int


class _Price(TypedDict):
    input: float
    output: float
    cacheRead: NotRequired[float]
    cacheWrite: NotRequired[float]


class _Model(TypedDict):
    id: str
    contextWindow: int | None
    price: _Price | None
    priceRisesAt: int | None


class _Offer(TypedDict):
    provider: str
    baseUrl: str
    models: list[_Model]
    error: str | None


class _Catalogue(TypedDict):
    url: str
    path: str
    models: int


class Models(TypedDict):
    providers: list[_Offer]
    catalogue: NotRequired[_Catalogue]


McpScope = Literal["user", "project"]


class _McpServer(TypedDict):
    name: str
    state: Literal["enabled", "disabled", "unapproved", "declined", "invalid"]
    target: str
    sets: list[str]
    origin: str
    program: str | None
    needsApproval: bool
    isLoggedIn: bool
    problem: str | None


class McpServers(TypedDict):
    servers: list[_McpServer]
    warnings: list[str]


class McpAddition(TypedDict):
    file: str
    isTrusted: bool


class McpRemoval(TypedDict):
    files: list[str]
