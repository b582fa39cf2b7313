"""Client tokens: replay, mismatch and spent tokens."""

from dataclasses import replace

from sandbox.aws import backends
from sandbox.aws.documents import parse_xml
from sandbox.aws.failures import failure
from sandbox.aws.request import AwsRequest
from sandbox.aws.rules.rule import Forward
from sandbox.web import Reply

MISMATCH = "IdempotentParameterMismatch"


class ClientTokens:
    def __init__(self) -> None:
        self._first_uses: dict[tuple[str, ...], tuple[str, Reply]] = {}

    def __call__(self, request: AwsRequest, forward: Forward) -> Reply:
        token = request.params.get("ClientToken")
        if request.service != "ec2" or not token:
            return forward(request)
        longest = 128 if "LaunchTemplate" in request.action else 64
        if len(token) > longest or not token.isascii():
            message = f"A client token takes up to {longest} ASCII characters."
            return failure(request, "InvalidParameterValue", message)

        key = (request.region, _zone(request), request.action, token)
        # Taken now, because later rules rewrite parameters.
        request_hash = request.hash
        if key not in self._first_uses:
            reply = forward(request)
            if reply.ok:
                self._first_uses[key] = (request_hash, reply)
            return reply
        first_hash, first_reply = self._first_uses[key]
        if request_hash != first_hash:
            return failure(request, MISMATCH, f"Token {token} was used with other parameters.")
        return _spent(request, first_reply) or replace(first_reply, created=[], replayed=True)


def _zone(request: AwsRequest) -> str:
    """RunInstances keeps its tokens per zone: the same token launches again in another."""
    if request.action != "RunInstances":
        return ""
    subnet_id = request.params.get("SubnetId") or request.params.get("NetworkInterface.1.SubnetId")
    for zone, subnets in request.ec2.subnets.items():
        if subnet_id in subnets:
            return str(zone)
    return request.params.get("Placement.AvailabilityZone", "")


def _spent(request: AwsRequest, first_reply: Reply) -> Reply | None:
    if request.action == "RunInstances":
        live = {instance.id for instance in backends.live_instances(request.ec2)}
        if not live.issuperset(first_reply.created):
            message = "The instance that this client token launched has been terminated."
            return failure(request, "IdempotentInstanceTerminated", message)
    if request.action == "CreateVolume":
        volume_id = parse_xml(first_reply.body).findtext("volumeId")
        if volume_id not in request.ec2.volumes:
            return failure(request, MISMATCH, "This client token's volume is already deleted.")
    return None
