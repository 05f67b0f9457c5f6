"""A user's terminal: a pane of a tmux server that belongs to one test."""

import subprocess

from support.world import until


class Terminal:
    def __init__(self, socket, folder):
        self._socket, self._folder = socket, folder

    def tmux(self, *arguments):
        command = ["tmux", "-u", "-f", "/dev/null", "-S", self._socket, *arguments]
        return subprocess.run(command, capture_output=True, text=True).stdout

    def open(self, command, size=(120, 36)):
        width, height = map(str, size)
        line = f"{command}; echo exited $?; sleep 600"
        self.tmux("new-session", "-d", "-x", width, "-y", height, "-c", self._folder, "sh", "-c", line)

    def press(self, *keys):
        self.tmux("send-keys", *keys)

    def screen(self):
        return self.tmux("capture-pane", "-p")

    def shows(self, text, timeout=40):
        until(lambda: text in self.screen(), timeout, explain=lambda: f"No {text!r} in:\n{self.screen()}")

    def drop(self):
        """As when the window is closed or the connection is lost."""
        self.tmux("kill-server")
        until(lambda: not self.tmux("list-sessions"))
