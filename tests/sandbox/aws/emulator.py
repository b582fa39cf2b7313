"""Calls moto in this process. Callers hold the moto lock."""

import gc
import io
import re
import sys
import traceback
from functools import cache
from typing import Any
from urllib.parse import quote, unquote, urlencode

from moto.moto_server.werkzeug_app import create_backend_app
from werkzeug.test import run_wsgi_app

from sandbox.aws import inventory, shortcuts
from sandbox.aws.documents import parse_xml
from sandbox.aws.failures import failure
from sandbox.aws.request import AwsRequest
from sandbox.web import LOOPBACK, Reply, end_to_end

CREATE_PREFIXES = ("Create", "Run", "Allocate", "Import")
MOTO_NAMES = {"elasticloadbalancing": "elbv2"}
ERROR_CODE = re.compile(rb'<Code>([^<]+)</Code>|"__type": ?"(?:[^"#]*#)?([^"]+)"')

shortcuts.install()


def call_moto(request: AwsRequest) -> Reply:
    if not request.action.startswith(CREATE_PREFIXES):
        return _call(request)
    before = {(resource.kind, resource.id) for resource in inventory.resources(request.account_id)}
    reply = _call(request)
    if reply.ok and request.action == "CreateVolume":
        inventory.note_volume(request.ec2, parse_xml(reply.body).findtext("volumeId"))
    after = inventory.resources(request.account_id)
    reply.created = [new.id for new in after if (new.kind, new.id) not in before]
    return reply


def _call(request: AwsRequest) -> Reply:
    try:
        chunks, status, headers = run_wsgi_app(
            _application(MOTO_NAMES.get(request.service, request.service)),
            _environ(request),
            buffered=True,
        )
    except Exception as error:
        # moto raises where it lacks a feature, which a test's author needs to see.
        traceback.print_exc(limit=-3)
        return failure(request, "InternalError", f"moto failed: {error!r}", 500)
    reply = Reply(int(status[:3]), b"".join(chunks), end_to_end(list(headers)))
    if not reply.ok and (code := ERROR_CODE.search(reply.body)):
        reply.error_code = (code[1] or code[2]).decode()
    return reply


@cache
def _application(service: Any) -> Any:
    application = create_backend_app(service)
    # Debug mode defines a class for each request.
    application.config.update(DEBUG=False, PROPAGATE_EXCEPTIONS=True)
    return application


def _environ(request: AwsRequest) -> dict[str, Any]:
    encoded = urlencode(request.params, quote_via=quote)
    query, body = ("", encoded.encode()) if request.is_form else (encoded, request.body)
    headers = {
        f"HTTP_{name.upper().replace('-', '_')}": value for name, value in request.headers.items()
    }
    return headers | {
        "HTTP_HOST": LOOPBACK,
        "HTTP_X_MOTO_ACCOUNT_ID": request.account_id,
        "REQUEST_METHOD": request.method,
        "PATH_INFO": unquote(request.path, "latin-1"),
        "RAW_URI": request.path,
        "QUERY_STRING": query,
        "CONTENT_TYPE": request.headers.get("content-type", ""),
        "CONTENT_LENGTH": str(len(body)),
        "SERVER_NAME": LOOPBACK,
        "SERVER_PORT": "80",
        "SERVER_PROTOCOL": "HTTP/1.1",
        "wsgi.url_scheme": "http",
        "wsgi.input": io.BytesIO(body),
        "wsgi.errors": sys.stderr,
    }


@cache
def warm_up() -> None:
    """moto loads each service on first use, which would take seconds out of a test's deadline."""
    for service, method, path, body in [
        ("ec2", "POST", "/", b"Action=DescribeVpcs"),
        ("autoscaling", "POST", "/", b"Action=DescribeAutoScalingGroups"),
        ("sts", "POST", "/", b"Action=GetCallerIdentity"),
        ("iam", "POST", "/", b"Action=ListRoles"),
        ("elasticloadbalancing", "POST", "/", b"Action=DescribeSSLPolicies&Version=2015-12-01"),
        ("s3", "PUT", "/sandbox-warm-up", b""),
        ("s3", "DELETE", "/sandbox-warm-up", b""),
    ]:
        headers = {"authorization": f"AWS4 Credential=warm-000000000000/0/us-east-1/{service}/"}
        if body:
            headers["content-type"] = "application/x-www-form-urlencoded"
        request = AwsRequest.parse(method, path, headers, body)
        assert request and call_moto(request).ok, f"moto's {service} does not work"
    # Spares every later collection a walk through the service models.
    gc.freeze()
