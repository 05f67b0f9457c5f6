"""Changing one key of a brief, and nothing else."""

from hypothesis import given
from hypothesis import strategies as st
from support.examples import COMMENTED

from ralph_tui.brief import editing
from ralph_tui.brief.source import BriefSource


def test_changing_a_key_keeps_every_comment():
    changed = editing.with_key(BriefSource("job.md", COMMENTED), "check", "make")
    assert changed.text.startswith(
        "---\n# On top\n# why\n# first\ncheck: make\n# Between\nduration: 1h  # enough\n"
    )


WORDS = st.text("a :#*'\"[],!&|-\n\\好", min_size=1, max_size=6).map(str.strip).filter(bool)


@given(
    st.sampled_from(["a.md", "a.yaml"]),
    st.lists(st.tuples(st.sampled_from("ab"), st.none() | WORDS | st.lists(WORDS))),
)
def test_any_value_reads_back_as_it_was_set(filename, changes):
    source, expected = BriefSource(filename, ""), {}
    for key, value in changes:
        source, expected = editing.with_key(source, key, value), expected | {key: value}
    read = {key: e.raw.strip() if isinstance(e.raw, str) else e.raw for key, e in source.written().items()}
    assert read == {key: value for key, value in expected.items() if value is not None}
