"""Which store the commands use."""

import os
import tempfile
from collections.abc import Callable

from ._declared import StrPath

IN_MEMORY = ":memory:"

# Linux keeps this folder in memory.
SHARED_MEMORY = "/dev/shm"


def choose_store(store: StrPath | None, env: dict[str, str]) -> Callable[[], None]:
    """Names the store in `env`, and gives the function that cleans up after it."""
    name = env.get("VERBATIM_STORE") if store is None else os.fspath(store)
    if name == IN_MEMORY:
        # Each call is a process, and one process cannot see another's memory.
        parent = SHARED_MEMORY if os.access(SHARED_MEMORY, os.W_OK) else None
        folder = tempfile.TemporaryDirectory(prefix="verbatim-", dir=parent)
        env["VERBATIM_STORE"] = os.path.join(folder.name, "sessions.db")
        return folder.cleanup

    if name and store is not None:
        env["VERBATIM_STORE"] = name if "://" in name else os.path.abspath(os.path.expanduser(name))
    return lambda: None
