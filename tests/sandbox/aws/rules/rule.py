"""A rule answers a request itself, or passes it on and may then change the reply."""

from collections.abc import Callable

from sandbox.aws.request import AwsRequest
from sandbox.web import Reply

Forward = Callable[[AwsRequest], Reply]
Rule = Callable[[AwsRequest, Forward], Reply]
