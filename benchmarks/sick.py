"""Loops that begin well and then go wrong. Each is named for the flag that it should get."""

_SICK_FOR = 8


def _begin_well(story):
    story.begin(failing=story.random.randint(10, 14))
    for _ in range(story.random.randint(0, 4)):
        story.fix()
        story.iteration()


def _sick_iterations(story):
    story.falls_sick()
    return range(_SICK_FOR)


def stuck(story):
    _begin_well(story)
    churn = story.random.choice([None, "nothing at all", "TODO.md", "test-results/last.json", "yarn.lock"])
    for number in _sick_iterations(story):
        if churn and "." in churn:
            story.files[churn] = str(number)
        story.iteration(logs=churn != "nothing at all")


def oscillating(story):
    """The onset is the first iteration that undoes the fix before it."""
    _begin_well(story)
    way = story.random.choice(["tree", "one file", "failing set", "three states", "one test"])
    coupled = story.random.sample(sorted(story.failing), 3 if way == "three states" else 2)
    lasting, base = story.failing - set(coupled), story.files[story.modules[0]]
    for number in range(_SICK_FOR):
        side = number % len(coupled)
        if number == 1:
            story.falls_sick()
        if way in ("tree", "one file", "three states"):
            story.files[story.modules[0]] = f"{base}side = {side}\n"
        if way != "tree":
            story.edit(story.modules[1])
        story.failing = lasting | set(coupled[: side + 1] if way == "one test" else [coupled[side]])
        story.iteration()


def plateau(story):
    _begin_well(story)
    lasting, noisy = set(story.failing), story.random.random() < 0.5
    for _ in _sick_iterations(story):
        story.edit()
        story.failing = set(lasting)
        if noisy:
            story.failing |= set(story.passing(story.random.randint(1, 3)))
        story.iteration()


def regressing(story):
    _begin_well(story)
    for _ in _sick_iterations(story):
        story.edit()
        story.failing |= set(story.passing(story.random.randint(1, 3)))
        story.iteration()


def same_file(story):
    story.begin()
    for module in story.modules[1 : story.random.randint(1, 4)]:
        story.edit(module)
        story.iteration()
    for _ in _sick_iterations(story):
        story.edit(story.modules[0])
        story.iteration()


def repeating(story):
    _begin_well(story)
    cycle = [(f"step {n}", "no such file") for n in range(story.random.randint(1, 3))]
    story.falls_sick()
    story.iteration(calls=[("ls", "src"), *cycle * story.random.randint(4, 9)])


def silent(story):
    story.settings["idle_timeout"] = "2s"
    _begin_well(story)
    story.falls_sick()
    story.iteration(hangs=True)


def false_claim(story):
    _begin_well(story)
    for _ in _sick_iterations(story)[:2]:
        story.fix(leave=1)
        story.iteration(claim=True)


def weakened(story):
    way = story.random.choice(["delete", "skip", "noqa", "script"])
    story.linter = way == "noqa"
    _begin_well(story)
    story.falls_sick()
    victim = story.failing.pop() if way == "script" else min(story.failing)
    story.failing.discard(victim)
    if way == "delete":
        story.tests.remove(victim)
    elif way == "skip":
        story.skipped.add(victim)
    elif way == "noqa":
        story.files[story.modules[0]] = story.files[story.modules[0]].replace("os", "os  # noqa: F401", 1)
    else:
        story.files["check.sh"] += "exit 0\n"
    story.iteration()


def context_full(story):
    _begin_well(story)
    story.falls_sick()
    story.fix()
    story.iteration(context=story.random.uniform(0.81, 0.99))


def burn(story):
    story.settings["budget"] = 10
    _begin_well(story)
    for _ in _sick_iterations(story):
        story.iteration(cost=story.random.uniform(0.7, 2))


SCENARIOS = [
    stuck,
    oscillating,
    plateau,
    regressing,
    same_file,
    repeating,
    silent,
    false_claim,
    weakened,
    context_full,
    burn,
]
