import matplotlib.image
import pytest

from examples import bias_variance


@pytest.fixture(scope="module")
def chart(tmp_path_factory):
    return tmp_path_factory.mktemp("example") / "chart.png"


@pytest.fixture(scope="module")
def errors(chart):
    return bias_variance.main(str(chart))


def test_bagging_lowers_the_variance_of_a_deep_tree(errors):
    assert errors["Bagging of deep trees"].variance < errors["One deep tree"].variance / 3


def test_boosting_lowers_the_bias_of_a_shallow_tree(errors):
    boosted, alone = errors["Boosting of shallow trees"], errors["One shallow tree"]
    assert boosted.bias_squared < alone.bias_squared / 3


def test_the_parts_add_up_to_the_measured_error(errors):
    for *parts, measured in errors.values():
        assert sum(parts) == pytest.approx(measured, rel=0.03)


def test_it_draws_the_chart(errors, chart):
    assert matplotlib.image.imread(chart).std() > 0
