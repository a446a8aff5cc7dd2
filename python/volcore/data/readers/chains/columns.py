"""Which column of a chain is which."""

import re
from collections.abc import Mapping, Sequence

from volcore.data.readers.chains.contracts import is_contract
from volcore.data.readers.tables import RawTable, alias_table, match_columns, plain
from volcore.errors import InputError

#: Each role's column, as a mapping or as `bid=b1,ask=a1`. An empty name says that there is none.
ColumnNames = Mapping[str, str] | str

SIDES = ("call", "put")
LEG = {
    "bid": "bid best_bid bid_eod bid_price best_bid_price bid_px px_bid bid_1545",
    "ask": "ask best_offer ask_eod ask_price offer best_ask best_ask_price ask_px px_ask ask_1545",
    "close": "close cls_pric close_price last last_price last_sale px_last ltp",
    "volume": "volume trade_volume ttl_tradg_vol contracts no_of_contracts",
    "mark": "settle settlement settle_price settlement_price mark mark_price mid price",
}
_TERMS = {
    "date": "date quote_date data_date trade_date trading_date trad_dt quote_datetime timestamp",
    "expiry": "expiry expiration exdate expire_date expiration_date expiry_date expiry_dt xpry_dt "
    "exp_date maturity expiration_timestamp",
    "strike": "strike strike_price strk_pric strike_pr exercise_price",
    "type": "type option_type cp_flag call_put put_call optn_tp option_typ right cp",
    "series": "underlying_symbol underlying_ticker ticker tckr_symb act_symbol symbol series secid",
    "root": "root option_root option_symbol contract_symbol instrument_name",
    "underlying": "underlying underlying_price underlying_last underlying_close undrlyg_pric spot "
    "spot_price stock_price underlying_value active_underlying_price_1545",
}
ALIASES = alias_table(
    **_TERMS,
    **LEG,
    underlying_bid="underlying_bid underlying_bid_eod",
    underlying_ask="underlying_ask underlying_ask_eod",
    am_settlement="am_settlement",
    last_trade="last_trade_date",
    mark_iv="mark_iv",
    # A wide layout has both legs on a row, as in C_BID and P_BID.
    **{
        f"{side}_{role}": " ".join(
            f"{side[0]}_{name} {side}_{name} {name}_{side}" for name in names.split()
        )
        for side in SIDES
        for role, names in LEG.items()
    },
)
_ROLES = [*_TERMS, *LEG, *(f"{side}_{role}" for side in SIDES for role in LEG)]
_OLD_OPTIONMETRICS = re.compile(
    r"[A-Z\d]{1,5}\.[A-Z]{2}"
)  # root, then letters for month and strike
_QUOTE = re.compile(r"bid|(?<![bmt])ask|bestask|offer|ofr|buy|sell|geld|brief|[买卖]")
_NO_PRICE = re.compile(r"si?ze?|qty|quant|amount|count|vol|iv|time|date|exch|underl|spread|量")


def named_columns(columns: ColumnNames | None) -> dict[str, str]:
    if isinstance(columns, str):
        pairs = [part.partition("=") for part in columns.split(",")]
        if not all(sign for _, sign, _ in pairs):
            raise InputError(f"Name columns as in --columns bid=b1,ask=a1, not {columns!r}.")
        columns = {role.strip(): name.strip() for role, _, name in pairs}
    for role in columns or {}:
        if role not in _ROLES:
            raise InputError(
                f"{role!r} is no role of a column. Write ROLE=NAME, with a role from "
                f"{', '.join([*_TERMS, *LEG])}, or one such as call_bid."
            )
    return dict(columns or {})


def find_columns(table: RawTable, named: Mapping[str, str]) -> tuple[list[str], dict[str, int]]:
    """The header, and the position of each role that has a column."""
    header = table.header({**ALIASES, **{plain(name): (role, 0) for role, name in named.items()}})
    names, at = _by_leg(header), {}
    for position, name in enumerate(map(plain, header)):  # names that vendors use in two senses
        if name == "underlying" and table.contents[position] == "text":
            names[position] = "underlying_symbol"
        elif name in ("symbol", "ticker") and _names_contracts(table.sample[position], header):
            names[position] = "option_symbol"
    for role, name in named.items():
        if name:
            at[role] = _position(name, header)
            names[at[role]] = ""
    at |= {role: own for role, own in match_columns(names, ALIASES).items() if role not in named}
    if not any(role.endswith(("bid", "ask")) and not name for role, name in named.items()):
        _refuse_unread_quotes(table, header, at)
    return header, at


def legs_of(at: Mapping[str, int]) -> list[str]:
    """The prefix of each leg's roles: one for a row per contract, or two for a row per strike."""
    is_wide = "type" not in at and any(role.startswith(SIDES) for role in at)
    return [f"{side}_" for side in SIDES] if is_wide else [""]


def require_columns(header: Sequence[str], known: set[str], legs: Sequence[str]) -> None:
    needed = ["date", "expiry", "strike", *(["type"] if len(legs) == 1 else [])]
    missing = [role for role in needed if role not in known]
    if not all(
        {f"{leg}bid", f"{leg}ask"} <= known or {f"{leg}close", f"{leg}mark"} & known for leg in legs
    ):
        missing.append("bid and ask (or close)")
    if missing:
        snapshot = ", or give a snapshot's day with --date" if "date" in missing else ""
        raise InputError(
            f"An option chain needs a column for {', '.join(missing)}. "
            f"This one has {', '.join(filter(None, header)) or 'no names'}. "
            f"Name it as in --columns {missing[0].split()[0]}=NAME{snapshot}."
        )


def _by_leg(header: Sequence[str]) -> list[str]:
    """Cboe's quote table has the same names twice, after `Calls` and after `Puts`."""
    names = list(map(plain, header))
    if not {"calls", "puts"} <= set(names):
        return list(header)
    prefix = ""
    for at, name in enumerate(names):
        if name in ("calls", "puts"):
            prefix, names[at] = name[:-1], "option_symbol"
        elif name != "strike":
            names[at] = prefix + name
    return names


def _names_contracts(cells: Sequence[str], header: Sequence[str]) -> bool:
    is_optionmetrics = "cpflag" in map(plain, header)
    return any(
        is_contract(cell) or (is_optionmetrics and _OLD_OPTIONMETRICS.fullmatch(cell))
        for cell in cells
    )


def _position(name: str, header: Sequence[str]) -> int:
    for spell in (str, plain):
        if spell(name) in (names := list(map(spell, header))):
            return names.index(spell(name))
    raise InputError(f"No column is named {name!r}. There are: {', '.join(filter(None, header))}.")


def _refuse_unread_quotes(table: RawTable, header: Sequence[str], at: Mapping[str, int]) -> None:
    """Last prices in place of quotes would hide the spread."""
    wanted = [leg + role for leg in legs_of(at) for role in ("bid", "ask")]
    has_close = any(role.endswith(("close", "mark")) for role in at)
    if set(wanted) <= set(at) or not has_close:
        return
    unread = [
        name
        for name, content in zip(header, table.contents, strict=True)
        if _QUOTE.search(plain(name)) and not _NO_PRICE.search(plain(name)) and content != "text"
    ]
    if unread:
        raise InputError(
            f"There seem to be quotes in {', '.join(unread)}, but no pair of a bid and an ask is "
            f"recognised. Name them with --columns {'=NAME,'.join(wanted)}=NAME, or pass "
            "--columns bid=,ask= to use last prices."
        )
