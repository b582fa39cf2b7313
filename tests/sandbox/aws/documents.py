"""Reading and editing the XML that AWS speaks."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from sandbox.web import Reply

NAMESPACE = re.compile(rb' xmlns="([^"]*)"')


def parse_xml(body: bytes) -> Element:
    """Keeps the namespace as a plain attribute, so that element names stay short."""
    root = ElementTree.fromstring(NAMESPACE.sub(b"", body, count=1))
    if namespace := NAMESPACE.search(body):
        root.set("xmlns", namespace[1].decode())
    return root


@contextmanager
def editing(reply: Reply) -> Iterator[Element]:
    root = parse_xml(reply.body)
    yield root
    reply.body = ElementTree.tostring(root, encoding="utf-8")
