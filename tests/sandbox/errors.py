"""The sandbox's own failures."""


class SandboxError(Exception):
    """A part of the sandbox could not be started or used."""


class BadRequest(Exception):
    """A test asked the control API for something that makes no sense."""
