"""A bare repository on disk as origin, and a colleague who pushes to it."""

from support.world import git, write


class Origin:
    def __init__(self, world, branch="fix", files=None):
        self.bare, self.branch = world.folder / "origin.git", branch
        self.colleague = world.folder / "colleague"
        git(world.folder, "clone", "-q", "--bare", world.repo, self.bare)
        git(world.repo, "remote", "add", "origin", self.bare)
        git(world.folder, "clone", "-q", self.bare, self.colleague)
        git(self.colleague, "push", "-q", "origin", f"main:{branch}")
        self.commit(branch, files or {"feature.txt": "begun\n"}, "Begin the feature")
        write(world.folder / "home", {".gitconfig": "[user]\nname = Test\nemail = test@example.invalid\n"})

    def commit(self, branch, files, subject):
        git(self.colleague, "fetch", "-q")
        git(self.colleague, "checkout", "-q", "--detach", f"origin/{branch}")
        write(self.colleague, files)
        git(self.colleague, "add", "-A")
        git(self.colleague, "commit", "-qm", subject)
        git(self.colleague, "push", "-q", "origin", f"HEAD:{branch}")

    def subjects(self):
        return git(self.bare, "log", "--format=%s", self.branch).split("\n")

    def file(self, path):
        return git(self.bare, "show", f"{self.branch}:{path}")

    def files(self):
        return git(self.bare, "ls-tree", "-r", "--name-only", self.branch).split("\n")
