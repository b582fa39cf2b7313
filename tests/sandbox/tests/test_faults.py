from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import pytest
from botocore.exceptions import ConnectionClosedError

from sandbox.errors import BadRequest
from sandbox.tests.support import (
    create_subnet,
    create_vpc,
    finds_vpc,
    refused,
    tagged,
)


@pytest.mark.parametrize(("effect", "made"), [("failBefore", 0), ("failAfter", 1)])
def test_failures(account, ec2, effect, made):
    account.add_fault(effect, action="CreateVpc", code="UnauthorizedOperation", status=403)
    with refused("UnauthorizedOperation"):
        create_vpc(ec2)
    assert len(account.inventory()) == len(account.calls()[0]["created"]) == made


def test_a_refusal_for_good_meets_each_retry_of_one_call_and_no_other(account, ec2):
    account.add_fault("failBefore", anyWrite=True, skip=1, forGood=True, code="No", status=403)
    vpc = create_vpc(ec2)
    for _ in range(2):
        with refused("No"):
            create_subnet(ec2, vpc, 1, **tagged("subnet", {"stayput:token": str(uuid4())}))
    create_subnet(ec2, vpc, 2)
    assert len(account.inventory()) == 2


def test_a_dropped_reply_leaves_the_resource(account, ec2):
    account.add_fault("dropReply")
    with pytest.raises(ConnectionClosedError):
        create_vpc(ec2)
    assert len(account.inventory()) == 1


@pytest.mark.parametrize(
    ("effect", "decision", "while_held", "afterwards", "answered"),
    [
        ("holdBefore", "release", 0, 1, True),
        ("holdBefore", "discard", 0, 0, False),
        ("holdAfter", "release", 1, 1, True),
        ("holdAfter", "discard", 1, 1, False),
        ("deliverLate", "release", 0, 1, False),
        ("deliverLate", "discard", 0, 0, False),
    ],
)
def test_holds(account, ec2, effect, decision, while_held, afterwards, answered):
    account.add_fault(effect, action="CreateVpc")
    with ThreadPoolExecutor() as pool:
        caller = pool.submit(create_vpc, ec2)
        (held,) = account.held(wait_seconds=20)
        made_while_held = len(account.inventory())
        account.control("POST", f"held/{decision}?seq={held['seq']}")
        assert (made_while_held, len(account.inventory())) == (while_held, afterwards)
        assert (caller.exception() is None) == answered
    assert account.held(wait_seconds=0) == []


def test_skip_and_count_apply_to_matching_calls_only(account, ec2, hand):
    account.add_fault("failBefore", anyWrite=True, label="controller", skip=1, count=2)
    create_vpc(hand)
    create_vpc(account.aws("ec2", "standby"))
    ec2.describe_vpcs()
    create_vpc(ec2)
    for _ in range(2):
        with refused("InternalError"):
            create_vpc(ec2)
    create_vpc(ec2)
    (fault,) = account.control("GET", "faults")
    assert (fault["matched"], fault["fired"]) == (4, 2)


def test_an_endless_fault_spares_the_hand_and_ends_when_cleared(account, ec2, hand):
    account.add_fault("failBefore", count=None, contains="CidrBlock=10.0.")
    create_vpc(hand)
    ec2.describe_vpcs()
    with refused("InternalError"):
        create_vpc(ec2)
    account.control("DELETE", "faults")
    create_vpc(ec2)
    assert len(account.inventory()) == 2


def test_an_aws_outage(account, ec2, hand):
    account.configure(awsOutage=True)
    with pytest.raises(ConnectionClosedError):
        create_vpc(ec2)
    vpc = create_vpc(hand)
    account.configure(awsOutage=False)
    assert finds_vpc(ec2, vpc)
    assert len(account.inventory()) == 1


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("POST", "faults", {"effect": "explode"}),
        ("POST", "faults", {"effect": "dropReply", "acton": "CreateVpc"}),
        ("PATCH", "settings", {"hiddenSeconds": "2"}),
        ("PATCH", "settings", {"frozenWatches": "controller"}),
        ("POST", "held/release?seq=9", None),
        ("GET", "nothing", None),
    ],
)
def test_mistakes_are_refused(account, method, path, body):
    with pytest.raises(BadRequest):
        account.control(method, path, body)
