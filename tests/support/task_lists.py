"""A sample of each kind of task list, as people and their tools write them."""

import json

from ralph_tui.brief.tasks import reading

SPEC_KIT = """\
# Tasks: Tide table

## Format: `[ID] [P?] Description`
- **[P]**: may run beside others

## Phase 1: Setup

**Purpose**: A project that builds

- [X] T001 Make the folders
- [ ] T002 [P] Set up the linter
- [ ] T003 [P] Set up the tests

## Phase 2: User Story 1 - One harbour (Priority: P1)

### Tests for User Story 1 (OPTIONAL - only if tests requested)

- [ ] T004 [US1] Test the reader

### Implementation

- [ ] T005 [P] [US1] Model the harbour
- [ ] T006 [P] [US1] Model the tide
- [ ] T007 [US1] Serve both (depends on T005, T006)
- [ ] T008 [US1] Log each request
- [ ] T009 Cache them _(Deferred - not needed yet)_
"""
KIRO = """\
# Implementation Plan

- [x] 1. Set up
- [-] 2. Harbour pages
  - [x] 2.1 List the harbours
  - [-] 2.2 Show one harbour
    - Sort its tides by time
    - _Requirements: 1.2, 3.1_
  - [ ]* 2.3 Write property tests
- [ ] 3. Charts

- [ ] 3.1 Draw the curve
"""
RALPHEX = """\
# Plan: Export

## Validation Commands
- `make test`

### Task 1: Write the CSV
- [x] Add the writer
- [x] Run the tests

### Task 2: Add the button
- [x] Draw it
- [ ] Run the tests

## Post-Completion
- [ ] Tell the harbour master
"""
PRD = """\
# Tides

## Stories

### US-1: Export the tide table

Sailors want one week, in metres.

**Priority:** Low

**Acceptance Criteria:**
- [ ] The linter is quiet
- [ ] There is a header row

### US-2: Moon phases

**Priority:** High
**Dependencies**: US-3

#### Acceptance
- [ ] The linter is quiet

### US-3: Calendar

Check: `make calendar`

- [ ] The linter is quiet

### Printing

Acceptance:
- [x] It fits one page
"""
OPENSPEC = "## 1. Reader\n- [ ] 1.1 Heights\n- [ ] 1.2 Times\n\n## 2. Docs\n- [ ] 2.1 Manual\n"
RALPHY = """\
# For tonight
tasks:
  - title: Gauge  # the brass one
    completed: true
    description: |
      - [ ] reads in metres
  - title: 潮汐 chart
    completed: false
    parallel_group: 1
  - {title: Moon, completed: "false", parallel_group: 1}
  - title: Print
"""
TASKMASTER = json.dumps(
    {
        "master": {
            "tasks": [
                {"id": 1, "title": "Colours", "status": "pending", "priority": "low"},
                {"id": 2, "title": "Crash", "status": "pending", "priority": "high", "dependencies": ["3.1"]},
                {
                    "id": 3,
                    "title": "Clock",
                    "status": "in-progress",
                    "subtasks": [{"id": 1, "status": "done"}],
                },
                {"id": 4, "title": "Fax", "status": "deferred"},
            ]
        },
        "moon": {"tasks": [{"id": 1, "title": "Phases", "status": "pending"}]},
    },
    indent="\t",
)


def bead(id_, status="open", priority=2, **relations):
    links = [
        {"issue_id": id_, "depends_on_id": to, "type": k.replace("_", "-")} for k, to in relations.items()
    ]
    return json.dumps(
        {"id": id_, "title": "Job", "status": status, "priority": priority, "dependencies": links}
    )


BEADS = "\n".join(
    [
        bead("td-epic", priority=0, blocks="td-base"),
        bead("td-a", priority=0, parent_child="td-epic"),
        bead("td-base", priority=3, discovered_from="td-a"),
        bead("td-b", related="td-elsewhere"),
        bead("td-old", "tombstone"),
        bead("td-done", "closed"),
        bead("td-held", "blocked"),
    ]
)
SAMPLES = {
    "specs/001-tides/tasks.md": (SPEC_KIT, "T002 T003 T004 T005 T006 T007 T008", 1),
    ".kiro/specs/tides/tasks.md": (KIRO, "2.2 2 3.1 3", 2),
    "copied-from-kiro.md": (KIRO, "2.2 2 3.1 3", 2),
    "docs/plans/export.md": (RALPHEX, "2", 1),
    "PRD.md": (PRD, "US-3 US-2 US-1", 1),
    "openspec/changes/tides/tasks.md": (OPENSPEC, "1.1 1.2 2.1", 0),
    "tasks.yaml": (RALPHY, "潮汐 chart Moon Print", 1),
    "tasks.json": (TASKMASTER, "3 2 1", 0),
    "prd.json": ('{"userStories":[{"id":"A","passes":false},{"id":"B"},{"id":"C","passes":true}]}', "A B", 1),
    ".beads/issues.jsonl": (BEADS, "td-b td-base td-a td-epic", 1),
}
SAVED = {
    "clean": str.encode,
    "crlf with a mark": lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "cr": lambda text: text.replace("\n", "\r").encode(),
}


def read(text, file="p.md"):
    return reading.read(file, text.encode())


def labels(tasks):
    return " ".join(task.id or task.name for task in tasks)
