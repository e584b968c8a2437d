"""Clients of the master, and of the minion, on this host."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from types import SimpleNamespace
from typing import Any

from brine_bridge.dunders import MODULES, OPTS
from brine_bridge.job import ask
from salt.exceptions import SaltInvocationError


class Client:
    def __init__(self, *unused: Any, **options: Any) -> None:
        self.opts = OPTS

    def __enter__(self) -> Any:
        return self

    def __exit__(self, *exception: object) -> None:
        self.destroy()

    def destroy(self) -> None:
        """There is no connection to close."""

    @staticmethod
    def _refuse_pub_data(pub_data: Any) -> None:
        if pub_data:
            raise SaltInvocationError("Brine does not support pub_data: a call runs as the job that makes it")


class LocalClient(Client):
    def cmd_full_return(self, tgt: Any, fun: str, *args: Any, **kwargs: Any) -> dict[str, Any]:
        results: dict[str, Any] = MODULES["saltutil.cmd"](tgt, fun, *args, **kwargs)
        return results

    def cmd(self, tgt: Any, fun: str, *args: Any, full_return: bool = False, **kwargs: Any) -> dict[str, Any]:
        """A minion that does not answer gives False."""
        results = self.cmd_full_return(tgt, fun, *args, **{"expect_minions": True, **kwargs})
        return {
            minion: ("ret" in result and (result if full_return else result["ret"]))
            for minion, result in results.items()
        }

    def cmd_iter(self, tgt: Any, fun: str, *args: Any, **kwargs: Any) -> Iterator[dict[str, Any]]:
        return ({minion: result} for minion, result in self.cmd_full_return(tgt, fun, *args, **kwargs).items())

    cmd_iter_no_block = cmd_iter

    def cmd_batch(
        self, tgt: Any, fun: str, arg: Sequence[Any] = (), tgt_type: str = "glob", batch: str = "10%", **kwargs: Any
    ) -> Iterator[dict[str, Any]]:
        results = self.cmd(tgt, fun, arg, tgt_type=tgt_type, batch=batch, expect_minions=False, **kwargs)
        return ({minion: value} for minion, value in results.items())

    def cmd_subset(
        self, tgt: Any, fun: str, arg: Sequence[Any] = (), tgt_type: str = "glob", subset: int = 3, **kwargs: Any
    ) -> dict[str, Any]:
        return self.cmd(tgt, fun, arg, tgt_type=tgt_type, subset=subset, **kwargs)

    def run_job(
        self,
        tgt: Any,
        fun: str,
        arg: Sequence[Any] = (),
        tgt_type: str = "glob",
        ret: str = "",
        timeout: float | None = None,
        kwarg: dict[str, Any] | None = None,
    ) -> Any:
        """Publishes without waiting. Gives `jid` and `minions`, or nothing if no minion matches."""
        job = {"tgt": tgt, "fun": fun, "arg": arg, "tgt_type": tgt_type, "ret": ret, "kwarg": kwarg}
        return ask("daemon", "master.start", job)

    def cmd_async(self, *args: Any, **kwargs: Any) -> Any:
        return self.run_job(*args, **kwargs).get("jid", 0)


def get_local_client(*unused: Any, **options: Any) -> LocalClient:
    return LocalClient()


class Caller(Client):
    sminion = SimpleNamespace(functions=MODULES, opts=OPTS)

    def cmd(self, fun: str, *args: Any, **kwargs: Any) -> Any:
        return MODULES[fun](*args, **kwargs)

    function = cmd
