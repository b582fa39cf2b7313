"""The calls of one bucket's quiet refresh."""

import time

from sandbox.bench.namespace import Namespace
from sandbox.bench.report import Row, progress
from sandbox.bench.tools import Tools, aws_calls
from sandbox.client import SandboxAccount

BUCKET = "${aws_s3_bucket.assets.id}"
TERRAFORM = {
    "aws_s3_bucket": {"assets": {"bucket": "bench-assets", "tags": {"team": "web"}}},
    "aws_s3_bucket_versioning": {
        "assets": {"bucket": BUCKET, "versioning_configuration": {"status": "Enabled"}}
    },
    "aws_s3_bucket_public_access_block": {"assets": {"bucket": BUCKET, "block_public_acls": True}},
}
SPEC = {
    "tags": {"team": "web"},
    "versioning": "Enabled",
    "publicAccessBlock": {"blockPublicAcls": True},
}


def measure(tools: Tools) -> Row:
    progress("Refreshing a bucket")
    _, planned = tools.terraform(TERRAFORM)
    peer = sum(call["service"] == "s3" for call in planned.calls)

    account, namespace = SandboxAccount(), Namespace("bucket")
    namespace.create("Bucket/assets", SPEC)
    flags = "--kinds bucket --refresh-interval 3s"
    with tools.controller(namespace.name, account.environment("controller"), flags) as controller:
        controller.wait_for("the bucket", controller.ready_objects)
        time.sleep(3)
        mark = account.mark()
        time.sleep(10)
        calls = aws_calls(account.calls(mark), "controller")
    sweeps = [index for index, call in enumerate(calls) if "bucket-region" in call["params"]]
    own = (sweeps[-1] - sweeps[0]) / (len(sweeps) - 1)
    work = "Quiet refresh of a bucket with tags, versioning and public access block: S3 calls"
    return Row(work, own, terraform=peer, target="at most 4", limit=4)
