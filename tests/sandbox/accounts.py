"""Who is calling, and the state that keeps one test apart from the others."""

import itertools
import re
import threading
from dataclasses import dataclass, replace
from typing import Any

from sandbox.faults import Faults
from sandbox.holds import Holds
from sandbox.record import KUBERNETES, Call, Record
from sandbox.settings import Settings
from sandbox.watches import Watches

FIRST_FRESH_ACCOUNT = 100_000_000_001


@dataclass(frozen=True)
class Caller:
    """Spelt `<label>-<account>`, as an access key ID and as the Kubernetes proxy's path prefix."""

    label: str
    account_id: str

    @staticmethod
    def parse(text: str) -> "Caller | None":
        match = re.fullmatch(r"([A-Za-z0-9_-]+)-([0-9]{12})", text)
        return Caller(match[1], match[2]) if match else None

    def __str__(self) -> str:
        return f"{self.label}-{self.account_id}"


class Account:
    def __init__(self, account_id: str) -> None:
        self.id = account_id
        self.settings = Settings()
        self.record = Record()
        self.faults = Faults()
        self.holds = Holds()
        self.watches = Watches()
        self._settings_lock = threading.Lock()

    def configure(self, changes: dict[str, Any]) -> None:
        with self._settings_lock:
            self.settings = replace(self.settings, **changes)
            self.watches.freeze_only(self.settings.frozen_watches)
            if self.settings.kubernetes_outage:
                self.watches.cut_all_but(self.settings.exempt_labels)

    def exempts(self, label: str) -> bool:
        return label in self.settings.exempt_labels

    def is_down_for(self, call: Call) -> bool:
        settings = self.settings
        down = settings.kubernetes_outage if call.service == KUBERNETES else settings.aws_outage
        return down and not self.exempts(call.label)


class Accounts:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._accounts: dict[str, Account] = {}
        self._fresh_ids = map(str, itertools.count(FIRST_FRESH_ACCOUNT))

    def get(self, account_id: str) -> Account:
        with self._lock:
            if account_id not in self._accounts:
                self._accounts[account_id] = Account(account_id)
            return self._accounts[account_id]

    def fresh(self) -> Account:
        with self._lock:
            account_id = next(unused for unused in self._fresh_ids if unused not in self._accounts)
        return self.get(account_id)
