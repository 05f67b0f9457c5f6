"""Commands that unmistakably deploy to production, or delete something on another machine."""

import re

from ralph_tui.guard.options import operands

DEPLOY = "a deploy to production"
DELETION = "deleting something remote"

# Each pattern is sought among a program's arguments, as whole words. They are compiled only when needed.
_PRODUCTION = r"(?:\S+=|--)?prod(?:uction)?(?:=true)?"
_DEPLOYS = {
    "vercel vc": r"^(?!(?:build|pull|env|ls|list|logs|inspect|dev)\b)"
    r"(?:.* )?(?:--prod(?:uction)?|--target[= ]production)|^(?:promote|rollback|redeploy)(?! status)",
    "netlify ntl": r"deploy .*(?:--prod\S*|-p)",
    "convex firebase fly flyctl cdk aws-cdk sam eb kamal cap amplify dep": r"deploy|^publish",
    "serverless sls sst": rf"deploy .*{_PRODUCTION}|{_PRODUCTION} .*deploy",
    "wrangler": r"deploy|publish|rollback",
    "railway": r"^(?:up|redeploy)",
    "supabase": r"functions deploy|db push",
    "terraform tofu terragrunt": r"apply",
    "pulumi azd": r"^(?:up|update|deploy)",
    "gcloud": r"deploy",
    "az": r"(?:webapp|containerapp|functionapp) (?:up|deploy)",
    "aws": r"cloudformation deploy|lambda update-function-code|deploy create-deployment",
    "heroku": r"container:release|pipelines:promote|releases:rollback",
    "kubectl oc helm": rf"(?:apply|install|upgrade|rollout restart) .*{_PRODUCTION}"
    rf"|{_PRODUCTION} .*(?:apply|install|upgrade|rollout restart)",
    "eas": rf"^submit|^(?:update|deploy) .*{_PRODUCTION}",
    "gh-pages": r"-d|--dist",
    "mkdocs": r"gh-deploy",
    "deployctl deno modal docusaurus": r"^deploy",
}
_DELETIONS = {
    "vercel vc": r"^(?:\S+ )?(?:rm|remove)",
    "netlify ntl": r"\w+:(?:delete|unset)",
    "convex": r"env (?:remove|rm|unset) .*--prod",
    "firebase": r"[\w:]+:(?:delete|remove|disable|destroy)",
    "fly flyctl": r"destroy|delete|secrets unset",
    "heroku": r"(?:[\w:]+:)?destroy|pg:reset|config:unset",
    "wrangler gcloud az doctl hcloud eksctl railway amplify sam neonctl pscale": r"delete",
    "supabase": r"delete|db reset .*--linked",
    "turso cdk aws-cdk pulumi terraform tofu terragrunt": r"-?destroy",
    "serverless sls sst kamal": r"^remove",
    "eb": r"^terminate",
    "azd": r"^down",
    "aws": r"(?:delete|terminate|batch-delete)-[a-z-]+|s3 (?:rm|rb)|s3 sync .*--delete",
    "gsutil": r"rm|rb",
    "gcloud bq": r"rm",
    "rclone": r"^(?:delete|deletefile|purge) .*\w:\S*",
    "kubectl oc": r"delete",
    "helm": r"uninstall|delete",
    "gh glab": r"^\S+ (?:delete|delete-asset)|^api .*(?:-X ?|--method[= ])(?i:DELETE)",
    "npm pnpm yarn": r"^unpublish",
    "cargo gem": r"^yank",
    "curl": r"(?:-\w*X ?|--request[= ])DELETE",
}
_REHEARSAL = r"--help|-h|^help|--dry-?run(?:=(?:true|client|server))?|^plan|^auth can-i|--local"
_LOCAL_CLUSTER = r"--(?:kube-)?context[= ](?:kind-\S+|k3d-\S+|minikube|docker-desktop)"
_LOOPBACK = r"(?:https?://)?(?:(?:[\w-]+\.)*localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])(?::\d+)?(?:[/?].*)?"
_SCRIPT_RUNNERS = ("npm", "make", "just", "task", "rake")


def of(words: list[str]) -> set[str]:
    """For a command in its plainest spelling."""
    # npx is given the package, which is the program's name with a version or a suffix.
    name = words[0].rpartition("/")[2].partition("@")[0].removesuffix("-cli").removesuffix("-tools")
    # A word with a space in it is a message or a script, whose words are no subcommands.
    arguments = [word for word in words[1:] if " " not in word]
    line = " ".join(arguments)
    found = {
        danger
        for danger, table in ((DEPLOY, _DEPLOYS), (DELETION, _DELETIONS))
        if any(name in names.split() and _holds(line, pattern) for names, pattern in table.items())
    }
    if "deploy" in f"{name} {line}" and _is_own_deploy(name, arguments):
        found.add(DEPLOY)
    is_harmless = found and (
        _holds(line, f"{_REHEARSAL}|{_LOCAL_CLUSTER}")
        or (name == "curl" and not any(map(_is_far_away, arguments)))
        or (name == "aws" and any(is_loopback(word.rpartition("=")[2]) for word in arguments))
    )
    return set() if is_harmless else found


def is_loopback(url: str) -> bool:
    return bool(re.fullmatch(_LOOPBACK, url))


def _is_far_away(word: str) -> bool:
    return bool(re.match(r"\"?https?://[\w-]+\.", word)) and not is_loopback(word.strip('"'))


def _is_own_deploy(name: str, arguments: list[str]) -> bool:
    """A script or target of the project, judged by its name."""
    if name in _SCRIPT_RUNNERS:
        named = operands(arguments)
        targets = named if name != "npm" else named[1:2] if named[:1] == ["run"] else []
        is_elsewhere = re.search(r"\b(?:staging|preview|dev|local|localhost|test)\b", " ".join(arguments))
        pattern = r"deploy(?:[:_-]prod(?:uction)?)?|prod(?:uction)?[:_-]deploy"
        is_rehearsal = name == "make" and "-n" in arguments
        return not (is_elsewhere or is_rehearsal) and any(re.fullmatch(pattern, target) for target in targets)
    is_script = re.fullmatch(r"deploy(?:[_-]\w+)?(?:\.\w+)?", name)
    return bool(is_script and re.search(r"(?<![a-z])prod(?:uction)?\b", " ".join([name, *arguments])))


def _holds(line: str, pattern: str) -> bool:
    return bool(re.search(rf"(?<!\S)(?:{pattern})(?!\S)", line))
