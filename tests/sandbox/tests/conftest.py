import pytest

from sandbox.client import SandboxAccount
from sandbox.stack import running_sandbox


@pytest.fixture(scope="session")
def sandbox():
    with running_sandbox(install_crds=False):
        yield


@pytest.fixture
def account(sandbox):
    return SandboxAccount()


@pytest.fixture
def ec2(account):
    return account.aws("ec2", "controller")


@pytest.fixture
def s3(account):
    return account.aws("s3", "controller")


@pytest.fixture
def hand(account):
    return account.aws("ec2", "hand")


@pytest.fixture
def bucket(account):
    return f"bucket-{account.id}"
