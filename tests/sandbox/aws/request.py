"""An AWS request, parsed far enough for the record and the rules."""

import re
import uuid
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit
from xml.etree.ElementTree import ParseError

from moto.core.request import Request as MotoRequest
from moto.core.routing import get_service_router
from werkzeug.exceptions import HTTPException

from sandbox.accounts import Caller
from sandbox.aws import backends
from sandbox.aws.documents import parse_xml
from sandbox.environment import REGION
from sandbox.record import request_hash
from sandbox.settings import Settings
from sandbox.web import LOOPBACK

CREDENTIAL = re.compile(r"Credential=([^/]+)/\d+/([^/]+)/([^/]+)/")
ROLE_ARN = re.compile(r"arn:[^:]+:iam::(\d{12}):role/")
READ_PREFIXES = ("Describe", "Get", "Head", "List", "Lookup", "Receive", "Search", "AssumeRole")
S3_CONTROL_TAGS = "/v20180820/tags/"
S3_CONTROL_ACTIONS = {
    "GET": "ListTagsForResource",
    "POST": "TagResource",
    "DELETE": "UntagResource",
}
TOKEN_TAG = "stayput:token"
COPY_SOURCE = "x-amz-copy-source"


@dataclass
class AwsRequest:
    caller: Caller
    region: str
    service: str
    method: str
    path: str
    headers: dict[str, str]
    params: dict[str, str]
    """The form of a query-protocol call, or else the URL's query. Rules may change them."""
    body: bytes
    """Empty where the form is the body."""
    action: str = "Unknown"
    query: str = ""
    """For S3 Control, which repeats parameters."""
    settings: Settings = field(default_factory=Settings)
    id: str = field(default_factory=lambda: str(uuid.uuid4()))

    @staticmethod
    def parse(
        method: str, target: str, headers: dict[str, str], body: bytes
    ) -> "AwsRequest | None":
        """None unless it is signed with one of the sandbox's access key IDs, or needs none."""
        credential = CREDENTIAL.search(headers.get("authorization") or _web_identity_scope(body))
        caller = credential and Caller.parse(credential[1])
        if not credential or not caller:
            return None
        url = urlsplit(target)
        params = dict(parse_qsl(url.query, keep_blank_values=True))
        region, service = credential[2], credential[3]
        request = AwsRequest(caller, region, service, method, url.path, headers, params, body)
        if request.is_form:
            request.params |= parse_qsl(body.decode(), keep_blank_values=True)
            request.body = b""
        if service == "s3" and url.path.startswith(S3_CONTROL_TAGS):
            request.action, request.query = S3_CONTROL_ACTIONS[method], url.query
        elif service == "s3":
            request.action = _s3_action(method, target, headers.get(COPY_SOURCE))
        else:
            json_action = headers.get("x-amz-target", "").rpartition(".")[2]
            request.action = request.params.get("Action") or json_action or request.action
        return request

    @property
    def is_form(self) -> bool:
        return self.service != "s3" and "form-urlencoded" in self.headers.get("content-type", "")

    @property
    def is_write(self) -> bool:
        return not self.action.startswith(READ_PREFIXES) and self.params.get("DryRun") != "true"

    @property
    def is_exempt(self) -> bool:
        return self.caller.label in self.settings.exempt_labels

    @property
    def account_id(self) -> str:
        return self.caller.account_id

    @property
    def ec2(self) -> Any:
        return backends.ec2(self.account_id, self.region)

    @property
    def autoscaling(self) -> Any:
        return backends.autoscaling(self.account_id, self.region)

    @property
    def group(self) -> Any:
        """The Auto Scaling group that the request names, if it exists."""
        return self.autoscaling.autoscaling_groups.get(self.params.get("AutoScalingGroupName"))

    @property
    def bucket(self) -> str:
        return unquote(self.path.split("/")[1]) if self.service == "s3" else ""

    @property
    def hash(self) -> str:
        return request_hash(self.region, self.action, self.path, self.params, self.body.hex())

    def numbered(self, name: str) -> list[str]:
        """The values of `name.1`, `name.2` and so on."""
        return [value for key, value in self.params.items() if key.rpartition(".")[0] == name]

    def repeated(self, name: str) -> list[str]:
        return [value for key, value in parse_qsl(self.query) if key == name]

    def tags(self) -> dict[str, str]:
        """The tags that the request would set."""
        if not self.is_write:
            return {}
        if self.action in ("CreateBucket", "PutBucketTagging", "TagResource"):
            try:
                tags = list(parse_xml(self.body).iter("Tag"))
            except ParseError:
                return {}
            return {tag.findtext("Key", ""): tag.findtext("Value", "") for tag in tags}
        return {
            value: self.params.get(f"{key.removesuffix('Key')}Value", "")
            for key, value in self.params.items()
            if re.search(r"(Tag|Tags\.member)\.\d+\.Key$", key)
        }


def _web_identity_scope(body: bytes) -> str:
    """Trading a token for keys takes no signature, so the role says which account is meant."""
    form = dict(parse_qsl(body.decode(errors="replace")))
    role = ROLE_ARN.match(form.get("RoleArn", ""))
    if form.get("Action") != "AssumeRoleWithWebIdentity" or not role:
        return ""
    return f"Credential=unsigned-{role[1]}/0/{REGION}/sts/"


@lru_cache(maxsize=4096)
def _s3_action(method: str, target: str, copy_source: str | None) -> str:
    headers = {COPY_SOURCE: copy_source} if copy_source else {}
    request = MotoRequest.from_primitives(method, f"http://{LOOPBACK}{target}", headers)
    try:
        operation, _path_params = get_service_router("s3").match(request)
    except HTTPException:
        return "Unknown"
    return str(operation.name)
