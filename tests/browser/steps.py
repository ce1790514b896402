"""Inputs and actions that the browser tests share."""

import json

import numpy as np


def press(page, keys):
    for key in keys.split():
        page.keyboard.press(key)


def answers(field, by_item, **shared):
    return [
        {"item": item, "annotator": f"annotator{who}", field: value, **shared}
        for item, values in by_item.items()
        for who, value in enumerate(values, 1)
    ]


def simulated_votes(seed, items=60, yes=0.5):
    """Three annotators' noisy yes or no, on the same ids whatever the seed."""
    rng = np.random.default_rng(seed)
    votes = (rng.random((items, 1)) < yes) ^ (rng.random((items, 3)) < yes / 4)
    return answers("label", dict(enumerate(np.where(votes, "yes", "no").tolist())))


def long_document():
    """3,000 distinct words, with a dispute on every fiftieth and agreement between those."""
    agreed = ["B-X" if at % 50 == 25 else "O" for at in range(3000)]
    other = ["B-Y" if at % 50 == 0 else tag for at, tag in enumerate(agreed)]
    tokens = [f"w{at}" for at in range(3000)]
    return answers("labels", {"long": [agreed, agreed, other]}, tokens=tokens)


def lines_of(path):
    return [json.loads(line) for line in path.read_text("utf-8").splitlines()]


def word(page, at):
    return page.locator(f'.word[data-at="{at}"]')


def selection(page):
    return page.locator(".word.selected").all_text_contents()


def forget(page):
    """Become another browser."""
    page.evaluate("() => localStorage.clear()")


def load(page, path):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Load a file").click()
    chooser.value.set_files(path)
    page.locator("#status").get_by_text("Loaded").wait_for()


def sign(page, name):
    page.get_by_label("Your name").fill(name)
    press(page, "Enter")  # leaves the field
