import numpy as np
import pytest

from crowdtk.metrics.figures import Estimate, with_interval, written


@pytest.mark.parametrize(
    ("value", "unit", "text"),
    [
        (0.998, "share", "99.8%"),
        (0.99996, "share", "99.9%"),
        (1, "share", "100.0%"),
        (0.0004, "share", "<0.1%"),
        (0, "share", "0.0%"),
        (0.9996, "coefficient", "0.999"),
        (-0.0001, "coefficient", "0.000"),
        (-0.004, "difference", "0.00"),
        (-1, "difference", "-1.00"),
        (0.125, "points", "+12.5"),
        (1200, "count", "1,200"),
        (None, "number", "-"),
    ],
)
def test_no_figure_is_written_as_all_or_none_unless_it_is(value, unit, text):
    assert written(value, unit) == text


def test_json_keeps_a_figure_below_one():
    (figure,) = Estimate(*np.array([[0.99999], [0.946], [1.0]])).figures()
    assert figure == {"value": 0.9999, "interval": [0.946, 1]}
    assert with_interval(figure, "share") == "99.9% (94.6% to 100.0%)"


def test_a_figure_is_not_rounded_twice():
    values = np.array([0.889503, 0.88946])
    figures = Estimate(values, values, values).figures()
    assert [written(each["value"], "coefficient") for each in figures] == ["0.890", "0.889"]
