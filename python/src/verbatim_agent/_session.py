from collections.abc import Mapping, Sequence
from typing import Any, Generic, Self, TypeVar, Unpack, cast

from . import shapes
from ._bridge import Bridge
from ._declared import StrPath
from ._errors import VerbatimError
from ._hooks import Hooks
from ._jobs import Jobs
from ._library_options import library_options
from ._options import SettingsChange, known

R_co = TypeVar("R_co", covariant=True)


class Session(Generic[R_co]):
    """An open session, from `Verbatim.open`. No other process can write to it until it is closed.

    Threads may share it, so one can `steer` or `cancel` while another waits in `run`.
    """

    id: str

    def __init__(self, jobs: Jobs, options: Mapping[str, Any]) -> None:
        self._hooks = Hooks(options)
        self._is_closed = False
        described = library_options(options, self._hooks)
        self._bridge = Bridge(jobs, self._hooks, options.get("durability"))
        try:
            self.id = self._bridge.call("open", options=described)
        except Exception:
            self._bridge.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def run(self, prompt: str, *, attach: Sequence[StrPath | bytes] | None = None, commands: bool = False) -> R_co:
        """Gives the result of the turn that answers the prompt. Each prompt waits for the turns before it."""
        result = self._call("run", prompt, options={"attach": attach, "commands": commands})
        return cast(R_co, self._hooks.with_output(result))

    def compact(self, *, focus: str | None = None) -> shapes.Result:
        """Replaces the older history by a summary, in a turn of its own."""
        return cast(shapes.Result, self._call("compact", options={"focus": focus}))

    def steer(self, text: str) -> None:
        """Gives the model this text at the next step. If no turn is running, it starts one."""
        self._call("steer", text)

    def inject(self, text: str) -> None:
        """Gives the model this text at the next step, whenever that comes."""
        self._call("inject", text)

    def withdraw(self, seq: int) -> shapes.Withdrawn:
        """Takes back a message that the model has not been given. `seq` is that of its `inbox/added`."""
        return cast(shapes.Withdrawn, self._call("withdraw", seq))

    def shell(self, command: str) -> shapes.ShellResult:
        """Runs a command of the user's own where the tools run. The model sees it at the next step."""
        return cast(shapes.ShellResult, self._call("shell", command))

    def configure(self, **settings: Unpack[SettingsChange]) -> None:
        """Changes settings from the next step on."""
        self._call("configure", options=known(settings, SettingsChange))

    def cancel(self) -> None:
        """Stops the running turn, if there is one, and every descendant."""
        self._call("cancel")

    def close(self) -> None:
        """Cancels what is running, ends the session's processes and lets others write to it."""
        self._is_closed = True
        self._bridge.close()

    def _call(self, method: str, *args: object, options: Mapping[str, object] | None = None) -> Any:
        if self._is_closed:
            raise VerbatimError("closed", "This session has been closed.")
        described = None if options is None else library_options(options)
        return self._bridge.call(f"session.{method}", *args, options=described)
