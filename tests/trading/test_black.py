import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import volcore
from option_markets import textbook_price
from volcore.errors import InputError
from volcore.trading.black import black_delta, black_price, implied_volatility


def contracts(count, moneyness, longest):
    rng = np.random.default_rng(0)
    strike = 100 * np.exp(rng.normal(0, moneyness, count))
    strike[:10] = 100
    return 100.0, strike, rng.uniform(1 / 365, longest, count), rng.random(count) < 0.5


def test_prices_and_deltas_match_the_textbook():
    forward, *rest = contracts(1001, 0.3, 3)
    volatility = np.random.default_rng(1).uniform(0.02, 2, 1001)
    expected = textbook_price(volatility, forward, *rest)
    assert_allclose(black_price(volatility, forward, *rest), expected, rtol=1e-11, atol=1e-13)
    up, down = (textbook_price(volatility, forward + step, *rest) for step in (1e-4, -1e-4))
    assert_allclose(black_delta(volatility, forward, *rest), (up - down) / 2e-4, atol=1e-7)


@pytest.mark.parametrize(("moneyness", "longest", "highest"), [(0.1, 1, 0.6), (1.5, 10, 3)])
def test_volatility_comes_back_from_its_price(moneyness, longest, highest):
    forward, strike, years, _ = contracts(20_001, moneyness, longest)
    volatility = np.random.default_rng(1).uniform(0.01, highest, len(strike))
    price = textbook_price(volatility, forward, strike, years, strike > forward)
    found = implied_volatility(price, forward, strike, years, strike > forward).value
    assert_allclose(found[price > 1e-250], volatility[price > 1e-250], rtol=1e-9)


def test_in_the_money_prices_come_back_from_their_volatility():
    terms = contracts(1000, 0.1, 1)
    price = textbook_price(0.5, *terms)
    assert_allclose(textbook_price(implied_volatility(price, *terms).value, *terms), price, 1e-12)


def test_a_bad_quote_gives_a_reason_and_stops_no_other():
    price = [2.28715, 9.0, 101, np.nan, 2, 2, 2, 2]
    strike = [100, 90, 100, 100, -1, np.nan, np.inf, 100]
    found = implied_volatility(price, 100, strike, np.array([30] * 7 + [0]) / 365)
    assert found.value[0] == pytest.approx(0.2, abs=5e-7)
    assert np.isnan(found.value[1:]).all()
    assert found.reasons[0] == ""
    assert "intrinsic" in found.reasons[1]
    assert "most that the option can pay" in found.reasons[2]
    assert all("missing or not positive" in reason for reason in found.reasons[3:])


def test_no_quote_depends_on_its_neighbours():
    forward, strike, years, is_call = contracts(200, 1, 10)
    price = textbook_price(np.geomspace(0.05, 3, 200), forward, strike, years, is_call)
    together = implied_volatility(price, forward, strike, years, is_call).value
    quotes = zip(price, strike, years, is_call, strict=True)
    assert_array_equal(
        [implied_volatility(p, forward, *rest).value for p, *rest in quotes], together
    )


def test_an_option_without_time_or_volatility_is_worth_its_intrinsic_value():
    assert list(black_price([0, 0.2, 0], 100, [90, 90, 100], [1, 0, 1])) == [10, 10, 0]
    assert np.isnan(black_price([-0.2, np.nan, 0.2], 100, 90, [1, 1, -1])).all()


def test_sides_given_as_text_are_refused():
    with pytest.raises(volcore.InputError, match="True or False"):
        black_price(0.2, 100, 100, 1, ["call", "put"])


def test_pandas_keeps_its_labels_and_is_never_paired_by_position():
    strikes = pd.Series({"a": 100.0, "b": 90.0})
    prices = black_price(0.2, 100, strikes, 0.5)
    found = implied_volatility(prices, 100, strikes, 0.5)
    assert found.value.to_dict() == pytest.approx({"a": 0.2, "b": 0.2})
    assert found.reasons.to_dict() == {"a": "", "b": ""}
    assert np.isnan(black_delta(-0.2, 100, strikes, 0.5)["a"])
    with pytest.raises(InputError, match="different labels"):
        implied_volatility(prices, 100, strikes[::-1], 0.5)
