import json

import numpy as np
import pandas as pd
import pytest

import volcore
from simulate import as_prices, factor_returns

RETURNS = factor_returns(1400, 6)
PRICES = as_prices(RETURNS)
HELD = {"S0": 2e6, "S1": -5e5, "S2": 1e6, "S3": 3e5}
FIGURES = ["var", "es"]


def risk(data=PRICES, held=HELD, days=5, **options):
    return volcore.portfolio_risk(data, held, test_start=data.index[-days], **options)


@pytest.fixture(scope="module")
def result():
    return volcore.portfolio_risk(PRICES, HELD)


def test_the_tables_have_their_fixed_shapes_and_contributions_add_up(result):
    totals = result.portfolio
    assert list(totals)[:5] == ["horizon", "level", "volatility", "var", "es"]
    assert totals[["horizon", "level"]].values.tolist() == [
        [1, 0.99],
        [10, 0.99],
        [1, 0.975],
        [10, 0.975],
    ]
    sums = result.positions.groupby("horizon")[["var_contribution", "es_contribution"]].sum()
    assert sums.to_numpy() == pytest.approx(totals[FIGURES][:2].to_numpy())
    assert (result.positions.query("series == 'S1'")["var_contribution"] < 0).all()


def test_a_normal_market_gives_about_the_textbook_figures_and_passes(result):
    book = np.array(list(HELD.values()))
    marginals = 1e-4 * (0.4 + 0.6 * np.eye(4)) @ book
    deviation = np.sqrt(book @ marginals)
    steady = risk(model="garch")
    assert steady.portfolio["volatility"][0] == pytest.approx(deviation, rel=0.07)
    assert steady.portfolio["var"][:2].tolist() == pytest.approx(
        deviation * np.array([2.33, 7.36]), rel=0.12
    )
    shares = (
        steady.positions[:4].set_index("series")["var_contribution"] / steady.portfolio["var"][0]
    )
    marginals = volcore.covariance(PRICES[list(HELD)], model="garch") @ book
    euler = book * marginals / (book @ marginals)
    assert shares[list(HELD)].tolist() == pytest.approx(euler.tolist(), abs=0.025)
    assert result.grade != "fail" and result.exceptions.query("kind != 'breach'").empty


def test_its_volatility_is_that_of_the_covariance():
    data, book = PRICES[list(HELD)], pd.Series(HELD)
    for row in risk(data).portfolio[:2].itertuples():
        variance = book @ volcore.covariance(data, row.horizon) @ book * row.horizon / 252
        assert row.volatility == pytest.approx(np.sqrt(variance), rel=1e-5)


@pytest.mark.parametrize("model", ["pretrained", "gjr"])
@pytest.mark.parametrize("value", [1000, -1000])
def test_a_book_of_one_has_its_positions_figures_and_a_long_those_of_forecast(model, value):
    result = risk(held={"S0": value}, model=model, days=100)
    own = result.positions[FIGURES].to_numpy()
    assert result.portfolio[FIGURES][:2].to_numpy() == pytest.approx(own)
    published = volcore.outlook(PRICES, 1, model, risk=True).risk[FIGURES][:2].to_numpy()
    assert (own == pytest.approx(1000 * published, rel=1e-5)) == (value > 0)


def test_a_short_fears_the_other_tail():
    returns = RETURNS.copy()
    returns.iloc[::25, 0] = 0.04
    long, short = (risk(as_prices(returns), {"S0": v}, model="garch").portfolio for v in (1, -1))
    assert short["var"][0] > 1.4 * long["var"][0]


@pytest.mark.parametrize("listed_since", [0, 1200])
@pytest.mark.parametrize("others", [{}, {"S2": 1e6, "S3": -2e5}])
def test_a_long_and_a_short_in_one_stock_under_two_names_cancel(listed_since, others):
    data = PRICES.assign(TWIN=3 * PRICES["S0"][listed_since:])
    hedged = risk(data, {"S0": 1e6, "TWIN": -1e6} | others).portfolio[FIGURES].to_numpy()
    rest = risk(data, others).portfolio[FIGURES].to_numpy() if others else np.zeros((4, 2))
    assert hedged == pytest.approx(rest, rel=0.03, abs=10)


def test_tails_that_come_together_are_kept():
    apart, together = (
        factor_returns(2000, 12, correlation=0),
        factor_returns(2000, 12, correlation=0),
    )
    for column in range(12):
        apart.iloc[column * 3 :: 50, column] -= 0.03
        together.iloc[::50, column] -= 0.03
    books = [
        risk(as_prices(r), dict.fromkeys(r, 1), model="garch").portfolio for r in (apart, together)
    ]
    multiples = [book["var"][0] / book["volatility"][0] for book in books]
    assert multiples[0] < 2.7 and multiples[1] > 4


def test_a_position_that_falls_only_in_crashes_contributes_more_than_its_variance_says():
    returns = factor_returns(2000, 6)
    returns["S0"] = factor_returns(2000, 1, seed=1)["S0"]
    returns.iloc[::80] -= [0.05, *[0.02] * 5]
    data = as_prices(returns)
    result, marginals = (
        risk(data, dict.fromkeys(data, 1), model="garch"),
        volcore.covariance(data, model="garch").sum(),
    )
    share = (
        result.positions.set_index("series")["es_contribution"][:6]["S0"]
        / result.portfolio["es"][0]
    )
    assert share > 1.5 * marginals["S0"] / marginals.sum()


@pytest.mark.parametrize(("model", "nights"), [("pretrained", [1, 21, 42]), ("gjr", [63])])
def test_the_replay_is_what_was_published_and_sees_nothing_later(model, nights):
    history = risk(model=model, days=100).history
    for back in nights:
        then = risk(PRICES[:-back], model=model).portfolio
        rows = history[
            (history["series"] == "(book)") & (history["origin"] == PRICES.index[-1 - back])
        ]
        assert rows[FIGURES].to_numpy() == pytest.approx(then[FIGURES].to_numpy(), rel=1e-4)
        later = (PRICES.iloc[-back] / PRICES.iloc[-1 - back] - 1)[list(HELD)]
        assert rows["loss"].iloc[0] == pytest.approx(-later @ pd.Series(HELD))


def test_a_model_that_lags_a_rising_market_fails():
    rising = RETURNS.mul(np.exp(np.arange(1400) % 70 / 30) / 3, axis=0)
    result = volcore.portfolio_risk(as_prices(rising), HELD, "no-change", levels=0.975)
    assert result.grade == "fail" and "fails its backtests" in result.verdict


def test_the_worst_days_are_those_of_revaluing_the_book(result):
    for horizon, worst in result.worst_days.groupby("horizon"):
        losses = -(PRICES[1:].pct_change(horizon)[list(HELD)] @ pd.Series(HELD))
        assert worst["end"].iloc[0] == losses.idxmax()
        assert worst["loss"].tolist() == pytest.approx(losses[worst["end"]].tolist())
        assert np.diff(np.sort(PRICES.index.get_indexer(worst["end"]))).min() >= horizon


@pytest.mark.filterwarnings("ignore::volcore.DataWarning")
@pytest.mark.parametrize("is_frozen", [False, True])
def test_the_loss_on_reopening_after_a_suspension_counts_in_full(is_frozen):
    data = PRICES.copy()
    data.iloc[-30:-1, 0] = data.iloc[-31, 0] if is_frozen else np.nan
    data.iloc[-1, 0] = 0.8 * data.iloc[-31, 0]
    result = risk(data, {"S0": 1e6, "S1": 0}, days=60)
    assert result.worst_days["loss"].iloc[0] == pytest.approx(2e5)
    breaches = result.exceptions.query("kind == 'breach'").set_index("series")["detail"]
    assert list(breaches.index) == ["(book)", "S0"]
    assert (breaches.str.extract(r"lost ([\d.]+)")[0].astype(float) > 5).all()


def test_series_that_ended_long_ago_do_not_hedge_each_other():
    data = as_prices(factor_returns(1700, 5))
    data.iloc[300:, :2] = np.nan
    result = risk(data, {"S0": 1e6, "S1": -1e6, "S2": 1e4, "S3": 1e4, "S4": 1e4})
    assert 0.2 < result.correlations.loc["S0", "S1"] < 0.7
    assert (result.portfolio["es"] / result.portfolio["var"]).between(1.1, 1.6).all()


def test_only_days_on_which_most_of_the_book_was_listed_are_tested():
    data = PRICES.assign(S0=PRICES["S0"][-70:])
    result = volcore.portfolio_risk(data, HELD)
    assert result.grade == "untested"
    assert result.worst_days["priced"].min() == pytest.approx(1.8 / 3.8)


def test_a_coins_weekend_breach_shows_on_monday_and_sunday_makes_no_share_stale():
    data = as_prices(factor_returns(700, 2).set_axis(pd.date_range(end="2024-01-08", periods=700)))
    data.loc[data.index.day_of_week > 4, "S1"] = np.nan
    data.iloc[-3:, 0] *= 0.85
    monday, sunday = (risk(d, {"S0": 1, "S1": 1}).exceptions for d in (data, data[:-1]))
    assert ("breach", "S0") in zip(monday["kind"], monday["series"], strict=True)
    assert "stale" not in sunday["kind"].tolist()


@pytest.mark.filterwarnings("ignore::volcore.DataWarning")
def test_a_fresh_repair_is_an_exception():
    data = PRICES.copy()
    data.iloc[-2, 0] *= 100
    assert risk(data).exceptions.query("kind == 'repaired'")["series"].tolist() == ["S0"]


@pytest.mark.filterwarnings("ignore::volcore.DataWarning")
class TestTheNightlyRun:
    @pytest.fixture
    def run(self, cli, tmp_path):
        def run(data, held, out, *options, status=0):
            data.to_csv(tmp_path / "prices.csv")
            pd.Series(held, name="value").rename_axis("series").to_csv(tmp_path / "book.csv")
            files = [tmp_path / "prices.csv", "--positions", tmp_path / "book.csv"]
            options = ["--out", tmp_path / out, "--test-start", data.index[-120].date(), *options]
            shown = cli("risk", *files, *options, status=status).stdout
            return shown, pd.read_csv(tmp_path / out / "exceptions.csv")

        return run

    def test_each_exception_is_found(self, run, tmp_path):
        held = dict.fromkeys(RETURNS, 1e6)
        run(PRICES[:-1], held, "last")
        data = PRICES.copy()
        data.iloc[-1, 0] *= 0.85
        data.iloc[-30, 1] *= 1.01
        data.iloc[-3:, 2] = np.nan
        data.iloc[-60:, 3] /= 2
        data.iloc[:-40, 4] = np.nan
        data.iloc[:-1, 5] *= 0.99  # a dividend, which revises no earlier return
        _, found = run(data, held, "tonight", "--previous", tmp_path / "last")
        assert set(zip(found["kind"], found["series"], strict=True)) == {
            *[("breach", "(book)"), ("breach", "S0"), ("jump", "S0"), ("revised", "S1")],
            *[("stale", "S2"), ("revised", "S2"), ("doubtful", "S3"), ("revised", "S3")],
            ("fallback", "S4"),
        }

    def test_last_nights_folder_may_be_tonights_and_in_parquet(self, run, cli, tmp_path):
        run(PRICES[:-1], HELD, "first")
        files = [tmp_path / "prices.csv", "--positions", tmp_path / "book.csv"]
        cli("risk", *files, "--out", tmp_path / "out", "--format", "parquet")
        data = PRICES.copy()
        data.iloc[-9, 0] *= 1.01
        _, found = run(data, HELD, "out", "--previous", tmp_path / "out")
        assert found.query("kind == 'revised'")["series"].tolist() == ["S0"]

    def test_a_position_without_prices_is_never_left_out_in_silence(self, run, tmp_path):
        data = PRICES.assign(NEW=PRICES["S5"][-4:])
        shown, found = run(data, {"S0": 2e6, "NEW": 1e6, "=GONE": -1e6}, "out", status=3)
        assert "LEAVES OUT NEW, =GONE (50.0% of the gross book)" in " ".join(shown.split())
        assert found.query("kind == 'left out'")["series"].tolist() == ["NEW", "'=GONE"]
        assert pd.read_csv(tmp_path / "out/positions.csv")["var"].isna().sum() == 4
        assert pd.read_csv(tmp_path / "out/portfolio.csv")["positions_left_out"].eq(2).all()

    def test_the_same_night_gives_the_same_bytes_and_other_inputs_another_hash(self, run, tmp_path):
        run(PRICES, HELD, "a", "--jobs", 1), run(PRICES, HELD, "b", "--jobs", 2)
        for file in (tmp_path / "a").iterdir():
            assert file.read_bytes() == (tmp_path / "b" / file.name).read_bytes(), file.name
        stamp = pd.read_csv(tmp_path / "a/portfolio.csv", dtype=str).iloc[0]
        settings = json.loads((tmp_path / "a/summary.json").read_text())["settings"]
        assert stamp["units"] == "money" and stamp["sign"] == "a loss is positive"
        assert volcore.__version__ in stamp["model_version"] and "weights" in stamp["model_version"]
        changed = [risk(held=HELD | {"S0": 1}), risk(PRICES[:-1]), risk()]
        assert len({each.settings["inputs_hash"] for each in changed}) == 3
        assert stamp["inputs_hash"] == settings["inputs_hash"]

    def test_many_names_fill_one_screen_with_the_largest_first(self, run, cli, tmp_path):
        returns = factor_returns(300, 160)
        returns["S77"] *= 5
        shown, _ = run(as_prices(returns), dict.fromkeys(returns, 1e5), "out")
        outlook = cli("forecast", tmp_path / "prices.csv", "--risk").stdout
        assert len(shown.splitlines()) <= 55 and len(outlook.splitlines()) <= 55
        assert "contribution\nS77 " in shown and outlook.count("\nS77 ") == 2


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"held": {"X": 1}}, "No position has usable prices"),
        ({"levels": 99}, "risk level"),
        ({"levels": 0.999, "data": PRICES[:500]}, "too few days for this level"),
        ({"previous": "nowhere"}, "no earlier run's folder"),
    ],
)
def test_bad_input_gets_one_clear_error(options, cause):
    with pytest.raises(volcore.InputError, match=cause):
        risk(**options)
