"""Messages to and from Brine, each after its length. Either side may call the other while it waits for an answer."""

from __future__ import annotations

import os
import sys
import threading
from typing import Any, Callable

from .codec import decode, encode

_FD = 3


class Channel:
    def __init__(self) -> None:
        # Held except while an extension's code runs, so that its threads take turns and never talk to an idle Brine.
        self._turn = threading.RLock()
        self._pid = os.getpid()
        self._answer: Callable[[list[Any]], bytes] = encode

    def serve(self, answer: Callable[[list[Any]], bytes]) -> None:
        """Answers calls until Brine hangs up."""
        self._answer = answer
        # Brine learns of a crash when the socket closes, so no other process may hold it.
        os.set_inheritable(_FD, False)
        os.register_at_fork(after_in_child=self._disown)
        self._turn.acquire()
        while True:
            message = self._receive()
            self._turn.release()
            reply = answer(message)
            if self.is_forked:
                os._exit(0)
            self._turn.acquire()
            self._send(reply)

    @property
    def is_forked(self) -> bool:
        return os.getpid() != self._pid

    def call(self, service: str, args: tuple[Any, ...], retcode: int) -> list[Any]:
        if self.is_forked:
            raise RuntimeError("A forked process cannot call Brine. Use a thread.")
        request = encode(["call", service, list(args), retcode])
        with self._turn:
            self._send(request)
            while (message := self._receive())[0] == "call":
                self._send(self._answer(message))
            return message

    def tell(self, *message: Any) -> None:
        if self.is_forked:
            os.write(2, f"{message[-1]}\n".encode(errors="replace"))
            return
        with self._turn:
            self._send(encode(list(message)))

    def _disown(self) -> None:
        null = os.open(os.devnull, os.O_RDWR)
        os.dup2(null, _FD, inheritable=False)
        os.close(null)

    def _send(self, body: bytes) -> None:
        rest = memoryview(len(body).to_bytes(4, "big") + body)
        try:
            while rest:
                rest = rest[os.write(_FD, rest) :]
        except OSError:
            _leave()

    def _receive(self) -> list[Any]:
        message: list[Any] = decode(self._read(int.from_bytes(self._read(4), "big")))
        return message

    def _read(self, size: int) -> bytes:
        parts = []
        while size > 0:
            try:
                part = os.read(_FD, min(size, 1 << 20))
            except OSError:
                part = b""
            if not part:
                _leave()
            parts.append(part)
            size -= len(part)
        return b"".join(parts)


def _leave() -> None:
    """An extension's threads and exception handlers must not keep the process alive."""
    sys.stderr.flush()
    os._exit(0)


channel = Channel()
