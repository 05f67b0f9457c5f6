"""The user's private keys and cloud credentials, which the sandbox hides unless a run needs them."""

import os
import re
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from ralph_tui.guard.sandbox.rules import Access, Paths

_PUBLIC_IN_SSH = re.compile(r"config.*|.*\.(pub|conf|config)|known_hosts.*|authorized_keys.*|allowed_signers")
_INFRASTRUCTURE = "terraform|tofu|terragrunt|pulumi|packer"
# kubectl gets its token from the cloud that runs the cluster.
_CLUSTER = "kubectl|helm|helmfile|oc|skaffold|tilt|kind|minikube|k3d|flux"


class Credentials(NamedTuple):
    paths: str
    """Their paths within the home folder, with spaces between them."""
    commands: str
    """A regular expression for the start of a command that needs them."""
    variables: str = ""
    """The environment variables that name more such paths."""
    renewed_in: str = ""
    """Where a command saves a login that it has renewed."""


KNOWN = {
    "ssh": Credentials(
        ".ssh", "ssh|scp|sftp|rsync|ansible.*|git (push|pull|fetch|clone|submodule|ls-remote)"
    ),
    "gpg": Credentials(".gnupg", "gpg2?|pass|gopass|sops", "GNUPGHOME", ".gnupg"),
    "aws": Credentials(
        ".aws",
        f"aws|sam|cdk|serverless|sls|eksctl|sops|{_INFRASTRUCTURE}|{_CLUSTER}",
        "AWS_SHARED_CREDENTIALS_FILE",
        ".aws/sso/cache .aws/cli/cache .aws/login/cache",
    ),
    "google": Credentials(
        ".config/gcloud .boto",
        f"gcloud|gsutil|bq|firebase|{_INFRASTRUCTURE}|{_CLUSTER}",
        "CLOUDSDK_CONFIG GOOGLE_APPLICATION_CREDENTIALS",
        ".config/gcloud",
    ),
    "azure": Credentials(".azure", f"az|azd|{_INFRASTRUCTURE}|{_CLUSTER}", "AZURE_CONFIG_DIR", ".azure"),
    "kubernetes": Credentials(".kube", f"{_CLUSTER}|{_INFRASTRUCTURE}", "KUBECONFIG", ".kube/cache"),
    "oracle": Credentials(".oci", f"oci|{_INFRASTRUCTURE}"),
    "digitalocean": Credentials(".config/doctl", "doctl"),
    "terraform": Credentials(".terraform.d/credentials.tfrc.json .pulumi/credentials.json", _INFRASTRUCTURE),
    "vault": Credentials(".vault-token", f"vault|{_INFRASTRUCTURE}"),
}


def rules(
    is_named: Callable[[str], bool], of_the_provider: Collection[str], readable: Collection[Path]
) -> Paths:
    """Return the rules that hide the credentials which the run does not need.

    `is_named` tells whether the brief has a command whose start matches a regular expression.
    """
    found: Paths = {}
    for name, known in KNOWN.items():
        if not (secret := list(_paths_of(known))):
            continue
        if name in of_the_provider or is_named(known.commands):
            found |= {Path.home() / path: Access.WRITE for path in known.renewed_in.split()}
        else:
            found |= {path: Access.HIDDEN for path in secret if not any(map(path.is_relative_to, readable))}
    hidden = [path for path, access in found.items() if access is Access.HIDDEN]
    return found | {path: Access.READ for path in readable if any(map(path.is_relative_to, hidden))}


def _paths_of(known: Credentials) -> Iterator[Path]:
    named = (path for name in known.variables.split() for path in os.environ.get(name, "").split(os.pathsep))
    for path in [
        *(Path.home() / name for name in known.paths.split()),
        *map(Path, filter(os.path.isabs, named)),
    ]:
        if path.name == ".ssh":
            files = (file for file in path.rglob("*") if file.is_file())
            yield from (file.resolve() for file in files if not _is_public(file.relative_to(path)))
        elif os.path.exists(path):
            yield path.resolve()


def _is_public(within_ssh: Path) -> bool:
    """Tell whether a file in .ssh is no secret. SSH still works with these and the SSH agent's keys."""
    return any(_PUBLIC_IN_SSH.fullmatch(part) for part in within_ssh.parts)
