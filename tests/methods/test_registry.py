import pytest

import jointdx
from jointdx.methods.registry import full_settings


@pytest.mark.parametrize("given", [0.00001, "0.00001", ".1E-4"])
def test_a_small_number_may_be_written_in_any_usual_way(given):
    assert full_settings("fisher-sae", {"rho": given}, seed=0)["rho"] == 1e-5


@pytest.mark.parametrize("given", [-1, "nan", "1e999", "."])
def test_a_setting_that_is_negative_or_no_number_is_refused(given):
    with pytest.raises(jointdx.InputError, match="a number such as"):
        full_settings("fisher-sae", {"beta": given}, seed=0)
