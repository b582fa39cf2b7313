"""Keeps the user's cluster, AWS account and controller settings out of the sandbox."""

from collections.abc import Mapping

REMOVED_PREFIXES = ("AWS_", "KUBE", "STAYPUT_", "MOTO_", "ETCD_", "BOTO_")
# AWS_LC_ configures the build of the TLS library: taking it away would make cargo rebuild.
KEPT_PREFIXES = ("STAYPUT_TEST_", "STAYPUT_CACHE", "AWS_LC_")
REGION = "us-east-1"


def scrubbed(environment: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in environment.items() if _is_harmless(name)}


def _is_harmless(name: str) -> bool:
    if name.startswith(KEPT_PREFIXES):
        return True
    return not name.startswith(REMOVED_PREFIXES) and not name.lower().endswith("_proxy")


def isolation(directory: str) -> dict[str, str]:
    """Variables that stop clients from falling back on the home directory or instance metadata."""
    return {
        "AWS_CONFIG_FILE": f"{directory}/no-aws-config",
        "AWS_SHARED_CREDENTIALS_FILE": f"{directory}/no-aws-credentials",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_REGION": REGION,
        "AWS_DEFAULT_REGION": REGION,
        "AWS_SECRET_ACCESS_KEY": "sandbox",
        "BOTO_CONFIG": f"{directory}/no-boto-config",
        "KUBECACHEDIR": f"{directory}/kubectl-cache",
        "KUBERC": "off",
        "NO_PROXY": "*",
    }
