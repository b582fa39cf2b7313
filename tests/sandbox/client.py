"""One account of a running sandbox, as the demo and the sandbox's own tests use it."""

import json
import os
from typing import Any
from urllib.error import HTTPError
from urllib.request import Request, urlopen

import boto3
from botocore.config import Config

from sandbox.errors import BadRequest


def _control(method: str, path: str, body: object = None) -> Any:
    data = None if body is None else json.dumps(body).encode()
    try:
        with urlopen(Request(os.environ["SANDBOX_URL"] + path, data, method=method)) as response:
            return json.load(response)
    except HTTPError as error:
        raise BadRequest(json.load(error)["error"]) from error


class SandboxAccount:
    def __init__(self) -> None:
        self.id: str = _control("POST", "/accounts")["account"]
        self._mark = 0

    def control(self, method: str, path: str, body: object = None) -> Any:
        return _control(method, f"/accounts/{self.id}/{path}", body)

    def aws(self, service: str, label: str) -> Any:
        """A boto3 client that sends each call once."""
        return boto3.client(
            service,
            endpoint_url=os.environ["AWS_ENDPOINT_URL"],
            aws_access_key_id=f"{label}-{self.id}",
            aws_secret_access_key="sandbox",
            config=Config(retries={"total_max_attempts": 1}, s3={"addressing_style": "path"}),
        )

    def environment(self, label: str) -> dict[str, str]:
        return dict(self.control("GET", f"callers/{label}"))

    def calls(self, since: int = 0) -> list[dict[str, Any]]:
        return list(self.control("GET", f"calls?since={since}"))

    def mark(self) -> int:
        """The present end of the record."""
        self._mark = max((call["seq"] for call in self.calls(self._mark)), default=self._mark)
        return self._mark

    def inventory(self, kind: str | None = None) -> list[dict[str, Any]]:
        return [item for item in self.control("GET", "inventory") if kind in (None, item["kind"])]

    def configure(self, **settings: object) -> None:
        self.control("PATCH", "settings", settings)

    def add_fault(self, effect: str, **fields: object) -> None:
        self.control("POST", "faults", {"effect": effect, **fields})

    def held(self, wait_seconds: float) -> list[dict[str, Any]]:
        return list(self.control("GET", f"held?wait={wait_seconds}"))
