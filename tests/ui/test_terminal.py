"""The installed command in a real terminal."""

import os
import re
import signal

import psutil
import pytest
from support.ssh import Sshd, require_terminals
from support.world import CHECK, CLAIM, COMMAND, FOR_EVER, until, waits_for, write

STEP_BY_STEP = f"echo $N >> app.txt; echo step $N; {waits_for('go$N')}"


def test_the_loop_advances_after_the_terminal_is_dropped(world, terminal):
    brief = world.brief(STEP_BY_STEP, check=CHECK)
    terminal.open(f"ralph-cockpit start {brief} > {world.outside}/id && ralph-cockpit")
    terminal.shows("step 1")
    terminal.press("m")
    terminal.shows("Message for job")
    terminal.press("carry on", "Enter")
    terminal.shows("“carry on”")
    terminal.drop()

    world.signal("go1")
    world.signal("go2")
    run_id = world.note("id")
    assert "- carry on" in world.note(f"{run_id}.2")
    terminal.open("ralph-cockpit")
    terminal.shows("step 3")
    terminal.shows("● Advancing")
    terminal.press("q")
    terminal.shows("exited 0")
    assert "running" in world.cli("status").stdout


def test_a_cockpit_that_gets_no_hangup_signal_ends_with_its_terminal(world, terminal):
    terminal.open(f"trap '' HUP; ralph-cockpit; echo $? > {world.outside}/code; exit")
    terminal.shows("No runs yet")
    terminal.drop()
    assert world.note("code") == str(128 + signal.SIGHUP)


@pytest.mark.parametrize(
    "command", ["env -u TMUX ralph-cockpit attach", "ralph-cockpit attach"], ids=["plain", "in-tmux"]
)
def test_the_kept_cockpit_says_how_to_detach_and_stays_as_it_was(world, terminal, command):
    world.start(STEP_BY_STEP)
    terminal.open(command)
    terminal.shows("Ctrl-q detach")
    terminal.shows("step 1")
    terminal.press("a")
    terminal.shows("Ctrl-q back to the cockpit")
    terminal.shows("works in")
    terminal.press("C-q")
    terminal.shows("Ctrl-q detach")
    terminal.shows("Timeline")
    terminal.press("3")
    terminal.shows("has not written LOG.md")
    terminal.press("C-q")
    terminal.shows("exited 0")
    terminal.drop()

    terminal.open(command)
    terminal.shows("has not written LOG.md")
    terminal.press("q")
    terminal.shows("exited 0")


def test_f12_in_a_runs_pane_stops_every_run(world, terminal):
    runs = [world.start(STEP_BY_STEP) for _ in range(2)]
    terminal.open("ralph-cockpit")
    terminal.shows("step 1")
    terminal.press("a")
    terminal.shows("F12 stop all")
    terminal.press("F12")
    terminal.shows("Halted 2 runs")
    assert [run.status["outcome"] for run in runs] == ["halted", "halted"]
    terminal.press("C-q")
    terminal.shows("■ Halted")


def test_ctrl_s_and_ctrl_z_in_a_pane_do_not_hold_the_runner_and_ctrl_c_kills(world, terminal):
    run = world.start(STEP_BY_STEP)
    terminal.open(f"ralph-cockpit attach {run.id}")
    terminal.shows("step 1")
    terminal.press("C-s", "C-z")
    world.signal("go1")
    terminal.shows("step 2")
    terminal.press("C-c")
    assert run.ended()["outcome"] == "killed"


def test_e_opens_the_editor_and_comes_back(world, terminal):
    run = world.start_without_pane(FOR_EVER, retry=4)
    script = world.folder / "editor.sh"
    script.write_text('echo "New retry?"; read value; sed -i "s/^retry: .*/retry: $value/" "$1"')
    terminal.open(f"EDITOR='sh {script}' ralph-cockpit")
    for value, answer in [("soon", "expected a whole number"), ("7", "Changed retry.")]:
        terminal.shows("retry 4")
        terminal.press("e")
        terminal.shows("New retry?")
        terminal.press(value, "Enter")
        terminal.shows(answer)
    assert run.status["limits"]["retry"] == 7


def test_a_pane_that_dies_while_watched_shows_as_interrupted(world, terminal):
    run = world.start(f"printf '\\033]2;owned\\007hello\\n' | tee LOG.md; {FOR_EVER}")
    terminal.open("ralph-cockpit")
    terminal.shows("hello")
    os.kill(int(run.tmux("display-message", "-p", "#{pane_pid}")), signal.SIGKILL)
    terminal.shows("✖ Interrupted")
    terminal.press("3")
    until(lambda: "The start" not in terminal.screen() and "hello" in terminal.screen())
    assert "owned" not in terminal.tmux("display-message", "-p", "#{pane_title}")


def test_a_shell_and_an_editor_open_in_the_worktree(world, terminal):
    run = world.start_without_pane(FOR_EVER)
    terminal.open(f"SHELL=sh EDITOR='pwd > {world.outside}/edited; :' ralph-cockpit")
    terminal.shows("running")
    terminal.press("!")
    terminal.shows("Type exit to return.")
    terminal.press(f"pwd > {world.outside}/shell; exit", "Enter")
    terminal.shows("Timeline")
    terminal.press("E")
    assert world.note("shell") == world.note("edited") == str(run.workdir)


def test_a_copy_and_a_paste_of_several_lines_pass_through_the_terminal(world, terminal):
    run = world.start_without_pane(STEP_BY_STEP)
    terminal.open("ralph-cockpit")
    terminal.shows("step 1")
    terminal.press("y", "Enter")
    until(lambda: terminal.tmux("show-buffer") == str(run.workdir))
    terminal.press("m")
    terminal.shows("Message for job")
    terminal.tmux("set-buffer", "first line\nsecond line")
    terminal.tmux("paste-buffer", "-p")
    terminal.shows("second line")
    terminal.press("Enter")
    run.journal_has(r"first line\nsecond line")


@pytest.fixture
def ssh(world):
    """The command that logs in to a real sshd on loopback."""
    require_terminals()
    server = Sshd(world.folder / "sshd", RALPH_COCKPIT_HOME=world.home)
    yield f"ssh -F /dev/null {' '.join(f'-o{key}={value}' for key, value in server.options.items())} -t host"
    server.cut()


def test_attach_through_ssh_survives_a_lost_connection(world, terminal, ssh):
    world.start(STEP_BY_STEP)
    attach = f"{ssh} {COMMAND} attach"
    terminal.open(attach)
    terminal.shows("step 1")
    terminal.shows("▸ ")
    terminal.press("?")
    terminal.shows("Esc cancels")
    terminal.drop()

    world.signal("go1")
    terminal.open(attach)
    terminal.shows("Esc cancels")
    terminal.press("Escape")
    terminal.shows("step 2")


def test_keys_that_arrive_together_as_over_a_slow_link_keep_their_order(world, terminal):
    run = world.start_without_pane(STEP_BY_STEP)
    terminal.open("ralph-cockpit")
    terminal.shows("step 1")
    terminal.press("m", "fix X, pq", "Enter", "Enter")
    terminal.shows("“fix X, pq”")
    terminal.press("e", "Down")
    terminal.shows("Ctrl-s saves")
    terminal.press("retry: 8", "Enter", "C-s")
    terminal.shows("retry to 8")
    assert run.status["state"] == "running"


def in_a_shell(terminal):
    """Open the cockpit under a shell with job control, and return its process."""
    terminal.open("bash --norc")
    terminal.press("ralph-cockpit", "Enter")
    terminal.shows("The start")
    pane = psutil.Process(int(terminal.tmux("display", "-p", "#{pane_pid}")))
    return next(each for each in pane.children(recursive=True) if "ralph-cockpit" in " ".join(each.cmdline()))


def test_the_screen_returns_after_a_suspend_and_the_terminal_after_a_kill(world, terminal):
    world.start_without_pane(FOR_EVER)
    cockpit = in_a_shell(terminal)
    cockpit.send_signal(signal.SIGTSTP)
    terminal.shows("Stopped")
    terminal.press("fg", "Enter")
    terminal.shows("X stop all")
    terminal.shows("The start")
    cockpit.terminate()
    until(lambda: terminal.tmux("display", "-p", "#{alternate_on}#{mouse_any_flag}").strip() == "00")


def test_a_paste_is_never_keys_and_cannot_disable_the_emergency_stop(world, terminal):
    run = world.start_without_pane(FOR_EVER)
    terminal.open("ralph-cockpit")
    terminal.shows("The start")
    terminal.press("-l", "Parse X")
    terminal.shows("Pasted text is not taken as keys")
    terminal.press("m")
    terminal.shows("Message for job")
    terminal.tmux("set-buffer", "Look at this:\nParser X\n")
    terminal.tmux("paste-buffer")
    terminal.shows("Parser X")
    assert run.status["state"] == "running"
    terminal.press("-l", "\x1b[200~half")
    terminal.press("F12")
    assert run.ended()["outcome"] == "halted"


@pytest.mark.parametrize("config", ["", "theme: dark"])
def test_without_true_colour_an_added_line_differs_from_a_removed_one(world, terminal, config):
    write(world.home, {"config.yaml": config})
    world.finish(f"echo zulu > app.txt; {CLAIM}")
    terminal.open("env -u COLORTERM TERM=xterm-256color ralph-cockpit")
    terminal.shows("Timeline")
    terminal.press("d")
    terminal.shows("+zulu")
    coded = terminal.tmux("capture-pane", "-p", "-e")
    removed, added = (
        re.findall(r"\[(3[1-7]|38;5;\d+)m", coded.partition(word)[0])[-1] for word in ("one", "zulu")
    )
    assert removed != added
    assert ("38;5;" in coded) == bool(config)


def test_the_status_line_of_a_narrow_pane_cuts_what_the_runs_need(world, terminal):
    run = world.start(FOR_EVER)
    run.prompt(1)
    run.tmux("set-option", "@need", "a-long-name oscillating " * 4)
    terminal.open(f"ralph-cockpit attach {run.id}", size=(80, 24))
    terminal.shows("F12 stop all ")
    terminal.shows("▲ a-long-name oscillating")
