"""Settings of which moto forgets parts read back as they were put."""

import itertools
import re
import time

from sandbox.aws import backends
from sandbox.aws.request import AwsRequest
from sandbox.aws.rules.rule import Forward
from sandbox.web import Reply

# By the query parameter that every call about the setting has.
SETTINGS = {"encryption", "lifecycle", "logging", "notification", "replication"}
MINIMUM_SIZE = "x-amz-transition-default-minimum-object-size"
FILTER_NAME = re.compile(rb"(?<=<Name>)(prefix|suffix)(?=</Name>)")


def bucket_documents(request: AwsRequest, forward: Forward) -> Reply:
    reply = forward(request)
    setting = next(iter(SETTINGS & request.params.keys()), None)
    if request.service != "s3" or not setting or not reply.ok:
        return reply
    # Kept on moto's bucket, so that a successor of the same name starts without them.
    documents = vars(backends.bucket(request.bucket)).setdefault("sandbox_documents", {})
    if request.method == "PUT":
        body = FILTER_NAME.sub(lambda name: name[0].title(), request.body)
        headers = {"content-type": "application/xml"}
        if setting == "lifecycle":
            headers[MINIMUM_SIZE] = request.headers.get(MINIMUM_SIZE, "all_storage_classes_128K")
        if setting == "lifecycle" and setting in documents:
            until = time.monotonic() + request.settings.lifecycle_flicker_seconds
            documents["flicker"] = (until, itertools.cycle([(body, headers), documents[setting]]))
        documents[setting] = (body, headers)
    elif request.method == "DELETE":
        documents.pop(setting, None)
    elif setting in documents:
        until, versions = documents.get("flicker", (0, None))
        flickers = setting == "lifecycle" and time.monotonic() < until and not request.is_exempt
        body, headers = next(versions) if flickers else documents[setting]
        return Reply(200, body, dict(headers))
    return reply
