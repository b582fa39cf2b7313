"""Pages in place of moto's silent truncation, small and empty ones on request."""

from collections.abc import Callable
from xml.etree.ElementTree import Element, SubElement

from sandbox.aws.documents import editing
from sandbox.aws.failures import failure
from sandbox.aws.listings import LISTINGS
from sandbox.aws.request import AwsRequest
from sandbox.aws.rules.rule import Forward
from sandbox.web import Reply

EVERYTHING = "1000000"


def ec2_paging(request: AwsRequest, forward: Forward) -> Reply:
    listing = LISTINGS.get(request.action)
    if listing is None:
        return forward(request)
    asked = request.params.pop("MaxResults", None)
    token = request.params.pop("NextToken", None)
    by_id = bool(listing.id_parameter and request.numbered(listing.id_parameter))
    if asked and by_id:
        message = f"{listing.id_parameter} cannot be used with MaxResults."
        return failure(request, "InvalidParameterCombination", message)
    if asked and not (asked.isdigit() and int(asked) in listing.page_sizes):
        message = f"MaxResults must be from {listing.page_sizes[0]} to {listing.page_sizes[-1]}."
        return failure(request, "InvalidParameterValue", message)

    # moto refuses instance IDs with MaxResults, and cuts templates at 15 without it.
    if not (by_id and request.action == "DescribeInstances"):
        request.params["MaxResults"] = EVERYTHING
    reply = forward(request)
    if reply.ok and (asked or token):
        with editing(reply) as root:
            items = root.find(listing.element)
            if following := _cut(request, items, listing.sort_key, asked, token):
                SubElement(root, "nextToken").text = following
    return reply


def bucket_paging(request: AwsRequest, forward: Forward) -> Reply:
    page_size = None if request.is_exempt else request.settings.page_size
    if request.action == "ListObjectVersions" and page_size:
        request.params["max-keys"] = str(page_size)
    if request.action != "ListBuckets":
        return forward(request)
    asked = request.params.pop("max-buckets", None)
    token = request.params.pop("continuation-token", None)
    reply = forward(request)
    if reply.ok and (asked or token):
        with editing(reply) as root:
            items = root.find("Buckets")
            if following := _cut(request, items, lambda i: i.findtext("Name", ""), asked, token):
                SubElement(root, "ContinuationToken").text = following
    return reply


def _cut(
    request: AwsRequest,
    items: Element | None,
    sort_key: Callable[[Element], str],
    asked: str | None,
    token: str | None,
) -> str | None:
    """Leaves one page in `items`, and gives the token of the next.

    A token holds the last key served, not an offset, so a delete between pages skips nothing.
    """
    if items is None:
        return None
    previous_page, _, after = (token or "full:").partition(":")
    size = int(asked or EVERYTHING)
    if not request.is_exempt:
        if request.settings.empty_pages and previous_page == "full":
            del items[:]
            return f"empty:{after}"
        size = min(size, request.settings.page_size or size)
    remaining = sorted((item for item in items if sort_key(item) > after), key=sort_key)
    items[:] = remaining[:size]
    return f"full:{sort_key(items[-1])}" if len(remaining) > size else None
