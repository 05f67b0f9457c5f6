"""Commands that unmistakably deploy to production, or delete something on another machine."""

import re

from ralph_tui.guard.options import operands

DEPLOY = "a deploy to production"
DELETION = "deleting something remote"

# Each pattern is sought among a program's arguments, as whole words. They are compiled only when needed.
_PRODUCTION = r"(?:\S*[/_.:=-])?(?<!pre-)(?<!non-)prod(?:uction)?(?:[/_.:-]\S*|=true)?"
_CLUSTER_CHANGE = r"(?:apply|install|upgrade|rollout restart|set image)"
_DEPLOYS = {
    "vercel vc": r"^(?!(?:build|pull|env|ls|list|logs|inspect|dev)\b)"
    r"(?:.* )?(?:--prod(?:uction)?(?:=true)?|--target[= ]production)"
    r"|^(?:promote|rollback|redeploy)(?! status)",
    "netlify ntl": r"deploy .*(?:--prod\S*|-p)",
    "convex firebase fly flyctl cdk aws-cdk cdktf sam eb kamal cap amplify dep": r"deploy|^publish",
    "sanity trigger.dev shopify": r"^(?:\w+ )?deploy|theme (?:publish|push .*--live)",
    "serverless sls sst": rf"deploy .*{_PRODUCTION}|{_PRODUCTION} .*deploy",
    "wrangler": r"deploy|publish|rollback",
    "railway": r"^(?:up|redeploy)",
    "supabase": r"functions deploy|db push",
    "terraform tofu terragrunt": r"apply",
    "pulumi azd": r"^(?:up|update|deploy)",
    "gcloud": r"deploy",
    "az": r"(?:webapp|containerapp|functionapp) (?:up|deploy)",
    "aws": r"cloudformation deploy|lambda update-function-code|deploy create-deployment"
    r"|ecs update-service .*--force-new-deployment",
    "doctl render func": r"apps create-deployment|deploys create|azure functionapp publish",
    "heroku": r"container:release|pipelines:promote|releases:rollback",
    "kubectl oc helm": rf"{_CLUSTER_CHANGE} .*{_PRODUCTION}|{_PRODUCTION} .*{_CLUSTER_CHANGE}",
    "ansible-playbook": rf"^(?!.*--(?:check|syntax-check|list-))(?:.* )?{_PRODUCTION}",
    "docker": rf"stack deploy .*{_PRODUCTION}",
    "gh": r"^workflow run (?:\S*[_-])?(?i:deploy)(?![\w.-]*(?:staging|preview))\S*",
    "surge": r"^(?!teardown)\S+ \S+\.surge\.sh|--domain",
    "mvn mvnw": r"deploy",
    "gradle gradlew hatch pdm flit": r"publish",
    "gem dotnet": r"^(?:nuget )?push",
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
    "argocd vault linode scw oci stripe sanity render": r"delete",
    "supabase": r"delete|db reset .*--linked|secrets unset",
    "turso cdk aws-cdk cdktf pulumi terraform tofu terragrunt": r"-?destroy|^stack rm",
    "serverless sls sst kamal": r"^remove",
    "eb": r"^terminate",
    "azd railway surge": r"^(?:down|teardown)",
    "aws": r"(?:delete|terminate|batch-delete|purge)-[a-z-]+|s3 (?:rm|rb)|s3 sync .*--delete",
    "gsutil s3cmd azcopy": r"rm|rb|del|remove",
    "gcloud bq": r"rm",
    "rclone": r"^(?:delete|deletefile|purge) .*\w:\S*",
    "rsync": r"--del\S* .*[\w@.-]+:\S*$",
    "kubectl oc": r"delete",
    "helm": r"uninstall|delete",
    "gh glab": r"^(?:\S+|repo deploy-key) (?:delete|delete-asset)|^(?:secret|variable) remove"
    r"|^pr close .*(?:--delete-branch|-d)|^api .*(?:-X ?|--method[= ])(?i:DELETE)",
    "npm pnpm yarn": r"^unpublish",
    "cargo gem": r"^yank",
    "curl": r"(?:-\w*X ?|--request[= ])(?i:DELETE)",
    "http https xh": r"DELETE",
}
_REHEARSAL = r"--help|-h|^help|--dry-?run(?:=(?:true|client|server))?|^plan|^auth can-i|--local"
_LOCAL_CLUSTER = r"--(?:kube-)?context[= ](?:kind-\S+|k3d-\S+|minikube|docker-desktop)"
_LOOPBACK = r"(?:https?://)?(?:(?:[\w-]+\.)*localhost|127\.0\.0\.1|0\.0\.0\.0|\[::1\])(?::\d+)?(?:[/?].*)?"
_WEB_CLIENTS = ("curl", "http", "https", "xh")
_SCRIPT_RUNNERS = ("npm", "make", "just", "task", "rake", "mise", "turbo", "nx", "lerna")
# These say whose account or which project is meant, and may stand before the subcommand.
_ACCOUNT_OPTIONS = ("--token", "-t", "--scope", "-S", "--cwd", "--repo", "-R")


def of(words: list[str]) -> set[str]:
    """Return the remote dangers of a command, given in one of its spellings."""
    # npx is given the package, which is the program's name with a version or a suffix.
    name = words[0].rpartition("/")[2].partition("@")[0].removesuffix("-cli").removesuffix("-tools")
    # A word with a space in it is a message or a script, whose words are no subcommands.
    arguments = [word for word in words[1:] if " " not in word]
    while arguments and arguments[0].partition("=")[0] in _ACCOUNT_OPTIONS and name in ("vercel", "vc", "gh"):
        del arguments[: 1 if "=" in arguments[0] else 2]
    line = " ".join(arguments)
    found = {
        danger
        for danger, table in ((DEPLOY, _DEPLOYS), (DELETION, _DELETIONS))
        if any(name in names.split() and _holds(line, pattern) for names, pattern in table.items())
    }
    if "deploy" in f"{name} {line}" and _is_own_deploy(name, arguments):
        found.add(DEPLOY)
    if name == "ssh" and re.search(r"""[\s;&|'"](?:rm|rmdir|dropdb) """, " ".join(words)):
        found.add(DELETION)
    is_harmless = found and (
        _holds(line, f"{_REHEARSAL}|{_LOCAL_CLUSTER}")
        or (name in _WEB_CLIENTS and not any(map(_is_far_away, arguments)))
        or (name == "aws" and any(is_loopback(word.rpartition("=")[2]) for word in arguments))
    )
    return set() if is_harmless else found


def is_loopback(url: str) -> bool:
    return bool(re.fullmatch(_LOOPBACK, url))


def _is_far_away(word: str) -> bool:
    is_address = re.match(r"\"?(?:https?://[\w-]+\.|[\w.-]+\.(?:com|org|net|io|dev|app)/)", word)
    return bool(is_address) and not is_loopback(word.strip('"'))


def _is_own_deploy(name: str, arguments: list[str]) -> bool:
    """Tell, by its name, whether a script, a target or a tool that the tables lack deploys to production."""
    named, whole = operands(arguments), " ".join([name, *arguments])
    if re.search(r"(?<![a-z])(?:staging|preview|dev|local|localhost|test|check)(?![a-z])", whole):
        return False
    if name in _SCRIPT_RUNNERS:
        targets = named if name != "npm" else named[1:2] if named[:1] == ["run"] else []
        pattern = r"(?:[\w-]+:)?deploy(?:[:_-]prod(?:uction)?(?:[:_-].*)?)?|prod(?:uction)?[:_-]deploy"
        is_rehearsal = name == "make" and "-n" in arguments
        return not is_rehearsal and any(re.fullmatch(pattern, target) for target in targets)
    if name == "deploy.sh" and not named:
        return True
    deploys = re.fullmatch(r"deploy(?:[_-]\w+)*(?:\.\w+)?", name) or arguments[:1] == ["deploy"]
    return bool(deploys and _holds(whole, _PRODUCTION))


def _holds(line: str, pattern: str) -> bool:
    return bool(re.search(rf"(?<!\S)(?:{pattern})(?!\S)", line))
