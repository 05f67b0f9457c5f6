"""A real sshd on loopback."""

import getpass
import os
import pwd
import shutil
import socket
import subprocess
from pathlib import Path

from ralph_tui.system import processes
from support.world import require, until


def require_terminals():
    """sshd gives each terminal to the group tty, which an ordinary user's namespace does not have."""
    groups = Path("/proc/self/gid_map")
    has_only_its_own = groups.exists() and groups.read_text().split()[2:] == ["1"]
    require(not has_only_its_own, "sshd cannot open a terminal in a user namespace")


class Sshd:
    """`variables` are set for each login, so that each server can have a state folder of its own."""

    def __init__(self, folder, **variables):
        self._program = shutil.which("sshd", path=f"{os.environ['PATH']}:/usr/sbin")
        require(self._program and shutil.which("ssh"), "OpenSSH's client and server are not both installed")
        shell = Path(pwd.getpwuid(os.getuid()).pw_shell)
        require(shell.name not in ("nologin", "false"), "This account has no login shell")
        if os.getuid() == 0:
            Path("/run/sshd").mkdir(exist_ok=True)
        folder.mkdir(exist_ok=True)
        self.key, self._log = folder / "key", folder / "sshd.log"
        subprocess.run(["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", self.key], check=True)
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self._variables = " ".join(f"{name}={value}" for name, value in variables.items())
        self.options = {
            "HostName": "127.0.0.1",
            "Port": self.port,
            "User": getpass.getuser(),
            "IdentityFile": self.key,
            "IdentitiesOnly": "yes",
            "StrictHostKeyChecking": "no",
            "UserKnownHostsFile": "/dev/null",
            "LogLevel": "error",
        }
        self.start()

    def start(self):
        settings = [
            f"ListenAddress=127.0.0.1:{self.port}",
            f"HostKey={self.key}",
            f"AuthorizedKeysFile={self.key}.pub",
        ]
        settings += [
            "StrictModes=no",
            "PidFile=none",
            "PermitUserRC=no",
            # PAM needs root, and without it sshd refuses a root whose password is locked.
            f"UsePAM={'yes' if os.getuid() == 0 else 'no'}",
            f"SetEnv={self._variables}",
        ]
        self._log.write_text("")
        command = [
            self._program,
            "-D",
            "-E",
            self._log,
            "-f",
            "/dev/null",
            *(f"-o{each}" for each in settings),
        ]
        self._server = subprocess.Popen(command)
        until(lambda: "listening" in self._log.read_text())

    @property
    def logins(self):
        return self._log.read_text().count("Accepted publickey")

    def tree(self):
        """The server and its sessions. The runs are not among them: tmux has detached."""
        return processes.with_descendants({self._server.pid}) if self._server.poll() is None else set()

    def cut(self):
        processes.end(self.tree)
        self._server.wait()
