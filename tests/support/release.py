"""The latest release, installed from this repository's history beside today's code."""

import shutil
import subprocess
import sys
import sysconfig

from support.world import ROOT, require

RELEASE = "fb8e973"
_SHIPPED = ("ralph_tui", "themes", "sample_briefs")


class Installation:
    """A virtual environment whose ralph-cockpit is the release, until it is upgraded."""

    def __init__(self, folder):
        archive = subprocess.run(["git", "-C", ROOT, "archive", RELEASE, *_SHIPPED], capture_output=True)
        require(archive.returncode == 0, f"This checkout does not have the release, commit {RELEASE}")
        subprocess.run([sys.executable, "-m", "venv", "--without-pip", folder], check=True)
        (self._packages,) = folder.glob("lib/*/site-packages")
        # There is no network, so the dependencies are borrowed from the environment of the tests.
        (self._packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
        subprocess.run(["tar", "-x", "-C", self._packages], input=archive.stdout, check=True)
        self.command = [str(folder / "bin/python"), "-P", "-m", "ralph_tui"]

    def cli(self, *arguments, cwd=None):
        return subprocess.run([*self.command, *map(str, arguments)], cwd=cwd, capture_output=True, text=True)

    def upgrade(self):
        """As pip does it: the old files go while processes are still running from them."""
        for name in _SHIPPED:
            shutil.rmtree(self._packages / name)
            shutil.copytree(ROOT / name, self._packages / name)
