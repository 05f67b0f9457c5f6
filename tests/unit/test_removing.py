"""Removing a worktree, which may hold links to the user's own folders."""

from support.world import write

from ralph_tui.system.files import remove_folder


def test_a_large_tree_is_removed_and_nothing_that_it_links_to(tmp_path):
    for top in "tree", "theirs":
        write(tmp_path / top, {f"src/part{number}/inner/file": "x" for number in range(20)})
    (tmp_path / "tree/link").symlink_to(tmp_path / "theirs/src")
    (tmp_path / "tree/src/link").symlink_to(tmp_path / "theirs/src")
    (tmp_path / "tree/src/part3/inner").chmod(0o500)
    remove_folder(tmp_path / "tree")
    assert [path.name for path in tmp_path.iterdir()] == ["theirs"]
    assert len(list(tmp_path.glob("theirs/**/file"))) == 20
