"""The test runners of Rust (nextest), the JVM, .NET, Ruby, PHP and Elixir."""

import re
from collections.abc import Iterator
from itertools import dropwhile

from ralph_tui.evidence.checks.readers.runners.summaries import Layout, Runner, named_by
from ralph_tui.evidence.checks.reading import Reading, blocks, matches

_NEXTEST_SUMMARY = re.compile(r" +Summary \[ *[\d.]+s\] [\d/]+ tests? run")
_NEXTEST_FAILED = re.compile(
    r" *(?:TRY \d+ )?(?:FAIL(?: \+ LEAK)?|FL\+LK|XFAIL|LEAK-FAIL|LKFAIL|TIMEOUT|TMT|ABORT|SIG ?\w+|ABRT|SEGV)"
    r" \[ *[\d.]+s\] (?:\([^()]*\) )?(\S.*)"
)
_MAVEN_COUNTS = r"(?:\[\w+\] )?Tests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+"
# A script around the tool may pass it the option that makes it quiet.
_ANY_BUT_A_PLAIN_CALL = r"^(?!.*{})| -q\b|--quiet|--console[ =]rich"
_GRADLE_FAILED = r"([^\s<>](?=.* > ).*) FAILED$"
_GRADLE_COUNTS = r"\d+ tests? completed, \d+ failed"
_GRADLE_TESTED = re.compile(
    r"> Task \S*:(?:test|(?:test\w+|[a-z]+)Test)(?: UP-TO-DATE| FROM-CACHE|( NO-SOURCE))?$"
)
_DOTNET_SUMMARY = (
    r"(?:Passed|Failed|Skipped)! +- Failed: +\d|Total tests: \w+$|Test (?:run )?summary: (?:total|\w+!)"
)
_DOTNET_COUNT = r" +(?i:passed|failed|skipped|succeeded|total|error): \d+$"
_DOTNET_FAILED = (
    r"  Failed (\S.*) \[[<\d][\w .]*\]$",
    r"failed (\S.*) \(\d[\w ]*s\)$",
    r" +\S.*?: error TESTERROR:\s{1,9}(\S.*?) \([<\d][\w .]*s\): Error Message",
)
_PHPUNIT_LIST = re.compile(r"There (?:was|were) \d+ (.+):$|\d+ tests? triggered ()")
_PHPUNIT_TEST = re.compile(r'\d+\) ([\w\\]+(?:::\w+)?(?: with data set (?:#\d+|"[^"]*"))?)')
_TESTDOX_CLASS = re.compile(r"[A-Z].*")
_TESTDOX_FAILED = re.compile(r" ✘ (.+?)(?: +\d+ ms)?$")
_MIX_FAILED = r" {0,2}\d+\) ((?:test|doctest|property|feature) .*?)(?: \(\d+\))?( \([A-Z][\w.]*\))$"
_MIX_UNPREPARED = r" +\d+\) ([\w.]+): failure on( setup_all) callback"


def _nextest_names(report: list[str]) -> Iterator[str]:
    """Yield the failed tests, preferably from the list after the summary, which omits passes on a retry."""
    listed = matches(_NEXTEST_FAILED, dropwhile(lambda line: not _NEXTEST_SUMMARY.match(line), report))
    yield from dict.fromkeys(found[1] for found in listed or matches(_NEXTEST_FAILED, report))


def _gradle_passes(lines: list[str]) -> Iterator[Reading]:
    """Yield a reading for each test task of a successful build. Gradle gives no number of tests for these."""
    tasks = []
    for index, line in enumerate(lines):
        if task := _GRADLE_TESTED.match(line):
            total = 0 if task[1] else None
            tasks.append(Reading(0, tests=total, skipped=total, lines=range(index, index + 1)))
        elif line.startswith(("BUILD SUCCESSFUL", "BUILD FAILED")):
            yield from tasks if line.startswith("BUILD SUCCESSFUL") else ()
            tasks = []


def _phpunit_names(report: list[str]) -> list[str]:
    lists = [body for kind, body in blocks(_PHPUNIT_LIST, report) if re.match("error|failure", kind[1] or "")]
    return [found[1] for body in lists for found in matches(_PHPUNIT_TEST, body)] or [
        f"{suite[0]} > {found[1]}"
        for suite, body in blocks(_TESTDOX_CLASS, report)
        for found in matches(_TESTDOX_FAILED, body)
    ]


def _minitest_names(report: list[str]) -> Iterator[str]:
    """Return the failed tests' names, without the number that a spec gets from its place in the file."""
    names = named_by(r" *(?:\d+\) )?(?:Failure|Error):\n(\S.*?)(?: \[[^\[\n]*:\d+\])?:$")(report)
    return (re.sub(r"#test_\d{4}_", "#", name) for name in names)


_RUNNERS = (
    Runner(
        r"cargo (?:\+\S+ )?(?:llvm-cov )?nextest",
        Layout(
            r" +Starting \d+ tests? across \d+ binar",
            _NEXTEST_SUMMARY.pattern,
            r"$| (?! *(?:Running|Doc-tests|Compiling|Checking|Finished|Starting) )|error: test run failed",
        ),
        _nextest_names,
        total="test skipped",
        skipped="skipped",
        failed="failed timed exec",
        stopped=r"s\] \d+/\d+ tests? run",
    ),
    Runner(
        r"mvn[wd]?(?= (?:\S+ ){0,20}(?:test|verify|package|install)\b)",
        Layout(rf"(?:\[INFO\] )? T E S T S$|{_MAVEN_COUNTS}", rf"{_MAVEN_COUNTS}(?:, Flakes: \d+)?$"),
        named_by(r"(?:\[ERROR\] )?(?!Tests run|\[)(\S.*?) (?:--)? Time elapsed: [\d.,]+ s\w* +<<< [A-Z]+!"),
        total="run",
        skipped="skipped",
        failed="failure error",
        bail=r"-Dsurefire\.skipAfterFailureCount",
        complaints=r"\[ERROR\]|\[INFO\]",
        silent=_ANY_BUT_A_PLAIN_CALL.format("mvn"),
    ),
    Runner(
        r"gradlew?(?= (?:\S+ ){0,20}[\w:-]*(?:[tT]est|check|build)\b)",
        Layout(f"{_GRADLE_FAILED}|{_GRADLE_COUNTS}", _GRADLE_COUNTS),
        named_by(_GRADLE_FAILED),
        total="test",
        skipped="skipped",
        failed="failed",
        bail="--fail-fast",
        silent=_ANY_BUT_A_PLAIN_CALL.format("gradle"),
        passes=_gradle_passes,
    ),
    Runner(
        "dotnet test",
        Layout(
            "|".join(["Test run for ", *_DOTNET_FAILED[:2], r" +\S.*?: error TESTERROR:", _DOTNET_SUMMARY]),
            _DOTNET_SUMMARY,
            _DOTNET_COUNT,
        ),
        named_by(*_DOTNET_FAILED),
        total="passed succeeded failed skipped",
        skipped="skipped",
        failed="failed",
        counts=f"{_DOTNET_SUMMARY}|{_DOTNET_COUNT}",
        stopped=r"^The active test run was aborted|^Test Run Aborted|^  error: [1-9]",
        complaints=r"Test Run Failed|Build failed with |.* test \S* ?failed with ",
    ),
    Runner(
        "rspec",
        Layout(
            r"Failures:$|Pending: \(Failures|(?:An error occurred|While) (?:while |in a|loading)"
            r"|Finished in .*\(files took ",
            r"\d+ examples?, \d+ failures?",
            r"$|Failed examples:$|rspec \S+ # ",
        ),
        named_by(
            r"rspec '?(?:\./)?(\S+?)(?::\d+|\[[\d:,]+\])'?( )# (.*?)(?:example at \S+)?$",
            r"An error occurred (?:while loading (?:\./)?(.+)\.|in an? (.+ hook)\.)$",
        ),
        total="example",
        skipped="pending",
        failed="failure error",
        stopped="occurred outside of examples$",
        bail="--fail-fast|--next-failure",
    ),
    Runner(
        "rails test",
        Layout(r"Run options: .*--seed |Started with run options ", r"\d+ (?:runs|tests), \d+ assertions, "),
        _minitest_names,
        total="run test",
        skipped="skip",
        failed="failure error",
        stopped=r"^Interrupted\. Exiting",
        bail="--fail-fast",
    ),
    Runner(
        "phpunit|paratest",
        Layout(r"PHPUnit \d\S* by Sebastian|ParaTest v", r"OK \(\d+ tests?, |Tests: \d+, Assertions: "),
        _phpunit_names,
        total="test (test",
        skipped="skipped incomplete",
        failed="failure error",
        stopped=r"^[.FESRIWDN]+\n\n?Time: ",
        bail="--stop-on-(?:failure|error|defect)",
    ),
    Runner(
        "mix test",
        Layout(
            rf"Running ExUnit with |{_MIX_FAILED}|{_MIX_UNPREPARED}|Finished in [\d.]+ seconds \(.*sync\)",
            r"(?:\d+ [a-z]+, ){1,5}\d+ failures?(?:$|, \d+ (?:excluded|invalid|skipped)| \()",
        ),
        named_by(_MIX_FAILED, _MIX_UNPREPARED),
        # Newer versions put the excluded tests in brackets, and leave them out of the other numbers.
        total="test doctest property properties feature (excluded",
        skipped="skipped excluded (excluded",
        stopped=r"^--max-failures reached|, \d+ invalid",
    ),
)
FORMATS = tuple(runner.format() for runner in _RUNNERS)
