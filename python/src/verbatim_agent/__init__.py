"""Runs Verbatim agents and reads their logs, through the `verbatim` command."""

from ._client import Verbatim
from ._errors import VerbatimError
from ._options import RunOptions, Task
from ._session import Session
from ._tool import Tool
from ._turn import OutputTurn, Turn

__all__ = ["OutputTurn", "RunOptions", "Session", "Task", "Tool", "Turn", "Verbatim", "VerbatimError"]
