"""Loops that are doing well, in ways that could be mistaken for trouble."""


def test_first(story):
    story.begin()
    for _ in range(story.random.randint(2, 3)):
        for _ in range(story.random.randint(1, 3)):
            for _ in range(story.random.randint(1, 3)):
                story.add_test()
            story.iteration()
        while story.failing:
            story.fix()
            story.iteration()


def one_setback(story):
    story.begin(failing=story.random.randint(7, 10))
    for _ in range(story.random.randint(1, 3)):
        story.fix()
        story.iteration()
    before = dict(story.files), set(story.failing)
    story.edit()
    story.failing |= set(story.passing(story.random.randint(1, 8)))
    story.iteration()
    if story.random.random() < 0.4:
        story.files, story.failing = before[0] | {"LOG.md": story.files["LOG.md"]}, before[1]
        story.iteration()
    while story.failing:
        story.fix()
        story.iteration()


def long_refactor(story):
    story.begin()
    for _ in range(story.random.randint(8, 16)):
        story.edit(story.modules[0])
        story.iteration()


def verification_only_ticks(story):
    tasks = story.random.randint(6, 10)
    story.begin(tasks=tasks)
    for number in range(tasks):
        if number < 2 and story.random.random() < 0.5:
            story.edit()
        story.tick()
        story.iteration()


def flaky_test(story):
    story.begin(failing=story.random.choice([0, 8, 12]))
    (flaky,) = story.passing(1)
    for _ in range(12):
        story.failing.discard(flaky)
        if story.random.random() < 0.75:
            story.fix()
        else:
            story.edit()
        if story.random.random() < 0.35:
            story.failing.add(flaky)
        story.iteration()


def planning_and_polling(story):
    story.begin(failing=8)
    while story.failing:
        for _ in range(story.random.choice([0, 0, 1, 2])):
            story.iteration(calls=[("gh run view", "in progress")] * story.random.randint(1, 5))
        story.fix(3)
        story.iteration(context=story.random.uniform(0.2, 0.7))


def generated_churn(story):
    story.begin(failing=10)
    while story.failing:
        story.fix()
        for path in ("test-results/last.json", "package-lock.json", "shots/home.png", "TODO.md"):
            story.files[path] = f"\0{story.iterations % 2}"
        story.iteration()


SCENARIOS = [
    test_first,
    one_setback,
    long_refactor,
    verification_only_ticks,
    flaky_test,
    planning_and_polling,
    generated_churn,
]
