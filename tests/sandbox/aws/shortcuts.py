"""Quicker ways to moto's own answers."""

from functools import cache
from typing import Any

import moto.core.responses
from moto.core.base_backend import BackendDict
from moto.core.utils import method_names_from_class
from moto.ec2.models.core import TaggedEC2Resource
from moto.ec2.models.security_groups import SecurityGroup
from moto.ec2.utils import EC2_PREFIX_TO_RESOURCE, get_prefix

_matches_by_pattern = SecurityGroup.matches_filter
_create_backend = BackendDict._create_account_specific_backend


def install() -> None:
    # moto inspects its handler class anew on every call, which is a fifth of a small call's time.
    vars(moto.core.responses)["method_names_from_class"] = cache(method_names_from_class)
    # It searches all tags for each resource's own: seconds for a listing of a thousand.
    TaggedEC2Resource.get_tags = _own_tags  # type: ignore[method-assign]
    SecurityGroup.matches_filter = _matches  # type: ignore[method-assign]
    # It copies the list of all accounts to look one up, several times in a call.
    BackendDict._create_account_specific_backend = _ensure_backend  # type: ignore[method-assign]


def _ensure_backend(self: Any, account_id: str) -> None:
    if account_id not in self:
        _create_backend(self, account_id)


def _own_tags(self: Any) -> list[dict[str, str]]:
    tags = self.ec2_backend.tags.get(self.id)
    if not tags:
        return []
    kind = EC2_PREFIX_TO_RESOURCE.get(get_prefix(self.id), "")
    resource = {"resource_id": self.id, "resource_type": kind}
    return [{**resource, "key": key, "value": value} for key, value in tags.items()]


def _matches(self: Any, key: str, filter_value: Any) -> Any:
    if isinstance(filter_value, list) and not any(sign in "".join(filter_value) for sign in "*?["):
        if key == "group-id":
            return self.id in filter_value
        if key.startswith("tag:"):
            return self.ec2_backend.tags.get(self.id, {}).get(key[4:]) in filter_value
    return _matches_by_pattern(self, key, filter_value)
