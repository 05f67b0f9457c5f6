"""The parts into which a run's change is split."""

from typing import Literal, NamedTuple

Role = Literal["code", "dependency", "test", "bystander", "awaited", "script", "setting", "unclear"]
"""What an edit is to the check.

    code, dependency   What is judged.
    test               A test, its helper or its data.
    bystander          A test file in which every test passed at the start.
    awaited            A test that the check asks for, and that the run had to write.
    script             A script or recipe that the check runs.
    setting            A setting of a test runner or a linter.
    unclear            It may judge the code, or belong to it. Nothing shows which.
"""
Roles = frozenset[Role]

CODE: Roles = frozenset({"code", "dependency"})
TESTS: Roles = frozenset({"test", "bystander"})
SETTINGS: Roles = frozenset({"script", "setting"})
UNCLEAR: Roles = frozenset({"unclear"})


class Edit(NamedTuple):
    """The change to one file. A file that holds both code and tests may have two."""

    path: str
    role: Role
    is_new: bool = False


class NewTests(NamedTuple):
    """What the run has added to the tests, or changed in them."""

    names: frozenset[str] = frozenset()
    assert_something: bool = False
