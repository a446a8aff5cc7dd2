"""The words that say what was traded, at which prices and on what terms."""

from collections.abc import Iterable, Mapping
from typing import Any

from volcore.data.bundled import MADE_UP
from volcore.trading.modelled import MODELLED_LIFE
from volcore.wording import in_words, span


def made_up_note(series: Iterable[str]) -> str:
    """A sentence to add to a verdict on the simulated market, and nothing for any other."""
    return " These prices are made up, and say nothing of a real market." * (MADE_UP in series)


def terms_text(settings: Mapping[str, Any], prices: Mapping[str, Any]) -> str:
    sentences = [_trade(settings, prices["modelled"]), _costs(settings, prices["median_spread"])]
    if delay := settings["delay"]:
        sentences.append(f"Trades come {span(delay)} after the signal.")
    if settings["hedge"]:
        free = "" if settings["hedge_cost"] else ", free of costs"
        sentences.append(f"Delta is hedged daily in the options' own forward{free}.")
    if settings["rate"]:
        sentences.append(f"Premiums bear interest of {settings['rate']:.2%}.")
    return " ".join(sentences)


def prices_text(settings: Mapping[str, Any], prices: Mapping[str, Any]) -> str:
    if prices["modelled"]:
        return (
            "Prices are modelled from implied volatility. They drift, so each day is judged on "
            "timing alone, less that weekday's mean long return in the training span."
        )
    (days, mean, sd), sentences = prices["long_straddle"].values(), []
    if days and settings["hold"] == 1:
        spread = f" (s.d. {sd:.2%})" if days > 1 else ""
        sentences.append(
            f"Over all {days:,} days the long straddle returned {mean:+.3%} a day before "
            f"costs{spread}."
        )
    if prices["rejected"]:
        rejected = "{rejected:,} of {quotes:,} quotes were crossed or had no offer."
        sentences.append(rejected.format(**prices))
    return " ".join(sentences)


def _trade(settings: Mapping[str, Any], is_modelled: bool) -> str:
    days, hold, stake = settings["days"], settings["hold"], settings["stake"]
    straddle = f"the straddle nearest {span(days)}" if days else "next month's straddle"
    strike = settings["strike"]
    if is_modelled:
        straddle, strike = f"a {days or MODELLED_LIFE}-day straddle", "spot"
    size = {"premium": "premium", "vega": "gain from one volatility point"}[settings["size"]]
    return (
        f"The trade is {straddle}, struck at the {strike} and held "
        f"{'to expiry' if hold == 'expiry' else f'for {span(hold)}'}. "
        f"The stake is its {size}{'' if stake == 1 else f', {stake:,.10g}'}."
    )


def _costs(settings: Mapping[str, Any], median_spread: float | None) -> str:
    share = "" if settings["spread"] == 1 else f"{settings['spread']:.0%} of "
    costs = []
    if median_spread and settings["spread"]:
        costs.append(f"{share}the quoted spread (median {median_spread:.2%} of the mid)")
    wordings = {
        "cost": "{cost:.2%} of the premium each way",
        "commission": "{commission:g} for a contract of {multiplier:,g}",
        "hedge_cost": "{hedge_cost:.3%} of the hedge",
    }
    costs += [words.format(**settings) for name, words in wordings.items() if settings[name]]
    if not costs:
        why = "fills are at the mid" if median_spread else "there is no bid and ask"
        return f"Results are before costs: {why}, and no --cost."
    basis = "on each close and reopening" if settings["round_trip"] else "on what is traded"
    return f"Costs are {in_words(costs)}, {basis}."
