"""Files of format version 1 must load and answer the same for good."""

import json

import pytest

import boostcore as bc
from tests.saved_models import add, store


@pytest.mark.parametrize("name", store.NAMES)
def test_a_saved_model_answers_as_it_did(name, tmp_path):
    expected = json.loads(store.answers_path(name).read_text())
    model = bc.load(store.model_path(name))
    model.save(tmp_path / "again.bcm")
    for found in map(store.answers, (model, bc.load(tmp_path / "again.bcm"))):
        # A later release may have more parameters.
        found["params_"] = {key: found["params_"][key] for key in expected["params_"]}
        assert found == expected


def test_every_recipe_has_its_file():
    assert sorted(add.RECIPES) == store.NAMES
