"""What a planner wrote and the user approved. The plan's brief holds it, so it outlives the planner's run."""

from pathlib import Path

from msgspec import Struct


class ApprovedFile(Struct, frozen=True):
    content: bytes
    is_executable: bool = False

    def write(self, file: Path) -> None:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.unlink(missing_ok=True)
        file.write_bytes(self.content)
        if self.is_executable:
            file.chmod(0o755)


class Approved(Struct, frozen=True):
    planner: str
    """The id of the run that wrote it."""
    task_list: ApprovedFile
    tests: dict[str, ApprovedFile]
    """By their paths. Each arrives with the first task that names it."""
