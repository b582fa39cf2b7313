"""An account's open Kubernetes watches, which can be frozen or cut."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from sandbox.web import Exchange


class Watches:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._open: dict[Exchange, str] = {}
        self._frozen: list[str] = []

    @contextmanager
    def watching(self, exchange: Exchange, label: str) -> Iterator[None]:
        with self._changed:
            self._open[exchange] = label
        try:
            yield
        finally:
            with self._changed:
                del self._open[exchange]
                self._changed.notify_all()

    def wait_while_frozen(self, exchange: Exchange) -> None:
        with self._changed:
            self._changed.wait_for(lambda: self._open.get(exchange) not in self._frozen)

    def freeze_only(self, labels: list[str]) -> None:
        with self._changed:
            self._frozen = labels
            self._changed.notify_all()

    def cut_all_but(self, labels: list[str]) -> None:
        with self._changed:
            for exchange, label in self._open.items():
                if label not in labels:
                    exchange.hang_up()
