"""Edits LightGBM's text models. A number settles all of a case."""

import functools
import random
import re

import boostcore as bc
from tests.harden.exercise import exercise
from tests.saved_models.add import trained_by_lightgbm

WORDS = [
    *("-1", "0", "1", "2", "3", "7", "-9", "31", "32", "10000", "65536", "0.5", "-0", "1e-36"),
    *("nan", "inf", "-inf", "1e308", "-1e308", "4294967295", "9" * 12, "9" * 19, "9" * 5000),
    *("", "\n", " ", "x", "[", "]", "=", ":", "null", "true", "none", "NaN", "[]", "{}", "1_0"),
    *("\0", "٣", "²", '"\\ud800"', '""', "sqrt", "average_output", "Tree=", "end of trees"),
    *("binary sigmoid:1", "multiclass", "multiclassova sigmoid:1", "huber", "quantile", "tweedie"),
]
# Import reads no other parameter.
UNREAD = re.compile(r"^\[(?!categorical_feature|tweedie_variance_power|alpha).*\n", re.MULTILINE)


@functools.cache
def _texts():
    boosters = [
        trained_by_lightgbm(True, "tweedie"),
        trained_by_lightgbm(True, "quantile", zero_as_missing=True, reg_sqrt=True),
        trained_by_lightgbm(True, "multiclass", num_class=3, num_leaves=4),
        trained_by_lightgbm(False, "binary", zero_as_missing=True),
        trained_by_lightgbm(False, "huber", boosting="rf", feature_fraction=0.7),
    ]
    return [UNREAD.sub("", booster.model_to_string()) for booster in boosters]


def _replace_word(rng, lines, place, donor):
    parts = re.split(r"([ =:,\[\]])", lines[place])
    parts[rng.randrange(0, len(parts), 2)] = rng.choice(rng.choice([WORDS, WORDS, parts]))
    lines[place] = "".join(parts)


def _replace_all_values(rng, lines, place, donor):
    key, equals, values = lines[place].partition("=")
    lines[place] = key + equals + " ".join([rng.choice(WORDS)] * len(values.split(" ")))


def _swap_values(rng, lines, place, donor):
    key, equals, values = lines[place].partition("=")
    words = values.split(" ")
    first, second = (rng.randrange(len(words)) for _ in range(2))
    words[first], words[second] = words[second], words[first]
    lines[place] = key + equals + " ".join(words)


def _borrow_line(rng, lines, place, donor):
    start = re.match(r"\W*\w*", lines[place])[0]
    lines[place] = rng.choice([line for line in donor if line.startswith(start)] or donor)


def _drop_lines(rng, lines, place, donor):
    lines[place : place + rng.choice([1, 1, 1, 19, len(lines)])] = [""]


EDITS = [*[_replace_word] * 4, _replace_all_values, _swap_values, _borrow_line, _drop_lines]


def edited_text(number):
    rng = random.Random(number)
    lines, donor = (rng.choice(_texts()).split("\n") for _ in range(2))
    for edit in rng.choices(EDITS, k=rng.choice([1, 1, 1, 2, 3])):
        filled = [place for place, line in enumerate(lines) if line] or [0]
        # The lines around the trees are few, but each has its own reader.
        place = rng.choice(rng.choice([filled, filled, filled[:11], filled[-6:]]))
        edit(rng, lines, place, donor)
    return "\n".join(lines)


def try_lightgbm_text(number, folder):
    (folder / "edited.txt").write_bytes(edited_text(number).encode())
    return exercise(bc.from_lightgbm, folder / "edited.txt")
