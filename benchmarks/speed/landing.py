"""What `accept` costs for a run that has made very many files."""

import resource

from rig import machine, medians, row

_FOLDERS, _FILES_IN_EACH = 500, 100
_AGENT = f"""cat > /dev/null; echo Made them. > LOG.md
for folder in $(seq {_FOLDERS}); do
    mkdir part$folder
    for file in $(seq {_FILES_IN_EACH}); do echo $folder $file > part$folder/$file.txt; done
done"""


def _cpu_of(action):
    """Seconds, of all the processes that it starts."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    action()
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime - before.ru_utime + after.ru_stime - before.ru_stime


def large_accept():
    files = _FOLDERS * _FILES_IN_EACH
    with machine() as here:
        here.shell("git config gc.auto 0")  # Or only git's own commit would pay for packing the objects.
        run = here.start(_AGENT, "--foreground", max_iterations=1, check="test -d part1")

        def cost_of(land, take_back):
            seconds = _cpu_of(land)
            assert here.shell("git show --name-only --format=").stdout.count(b".txt") == files
            take_back()
            assert not (here.repo / "part1").exists()
            return seconds

        def ours():
            return cost_of(lambda: here.cli("accept", run), lambda: here.cli("accept", run, "--undo"))

        def plain_git():
            squash = f"git merge -q --squash autobot/{run} && git commit -qm Work"
            return cost_of(lambda: here.shell(squash), lambda: here.shell("git reset -q --hard HEAD~"))

        # Only one round after the warm-up: on some disks it takes minutes to delete these files.
        accept, merge = medians([ours, plain_git], times=1)
    measured = f"{accept:.1f} s of CPU, {accept / merge:.1f}×"
    baseline = f"`git merge --squash` and `git commit` {merge:.1f} s"
    row(f"`accept` of {files:,} new files", measured, baseline, "3×", accept <= 3 * merge)
