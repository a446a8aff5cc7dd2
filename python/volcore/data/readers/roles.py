"""The names that price columns go by, best first. Case, accents and punctuation do not count."""

import re

from volcore.data.readers.tables import alias_table

ALIASES = alias_table(
    date="""
        date trade_date trading_date trading_day datum data fecha dato päivä tarih дата 日期
        交易日期 date_time dates day dlycaldt mthcaldt caldt datadate date_d traddt observation_date
        as_of_date time_open open_time timestamp handelstag tag jour séance giorno dia 时间 month
        period unix ts gmt_time local_time 날짜 日付 tanggal
    """,
    time="time zeit uhrzeit heure hora ora czas tijd время",
    id="permno lpermno gvkey secid security_id stock_id asset_id instrument_id",
    issue="iid",
    contract="contract contract_month contract_code contract_id delivery_month price_contract",
    ticker="""
        ticker symbol tickers symbols tic tckrsymb ts_code code stock_code sec_code ric símbolo
        simbolo symbole тикер 代码 股票代码 证券代码 instrument security stock asset pair isin wkn
        cod_neg
    """,
    name="name company nom nombre nome naam nazwa 名称 股票名称",
    segment="series sctysrs",
    total_return="total_return dlyret mthret trt1m dretwd",
    adjusted="""
        adj_close adjusted_close close_adj close_adjusted adjusted adj_price adjusted_price
        adjusted_closing_price adj_closing_price tot_return_index_gross_dvds total_return_index
        tot_return_index_net_dvds bereinigter_schlusskurs schluss_bereinigt adj_schluss cours_ajusté
        clôture_ajustée cours_de_clôture_ajusté cierre_ajustado chiusura_aggiustata
        chiusura_rettificata chiusura_agg fechamento_ajustado 复权收盘价 后复权收盘价 前复权收盘价
        复权价 调整后收盘价 調整後終値 수정종가 ber_schluss split_adjusted_close
    """,
    close="""
        close close_price closing_price closing close_last px_last px_close prc dlyprc prccd clspric
        clsprc trdprc_1 schlusskurs schluss clôture cours_de_clôture fermeture cierre
        precio_de_cierre chiusura prezzo_di_chiusura fechamento fecho slotkoers slot zamknięcie
        kurs_zamknięcia stängningskurs slutkurs lukkekurs päätöskurssi kapanış закрытие
        цена_закрытия 收盘价 收盘 收盤價 收盤 收市 終値 settle settlement settlement_price last
        last_price price zuletzt letzter kurs preis dernier cours prix último precio prezzo preço
        laatste koers ostatnio cena senaste viimeisin şimdi цена 最新价 价格 单位净值 nav
        index_value index_level price_close clot 종가 terakhir záró pre_ult
        tr_price_close
    """,
    open="""
        open open_price opening_price px_open opnpric openprc eröffnung eröffnungskurs eröffn erster
        ouverture ouv apertura abertura opening openingskoers otwarcie öppning öppningskurs açılış
        откр открытие 开盘价 开盘 開盤價 開盤 開市 始値 price_open öffnen 시가 pembukaan
        dlyopen prcod tr_price_open pre_abe
    """,
    high="""
        high high_price px_high hghpric hoch höchst höchstkurs tageshoch plus_haut haut máximo
        máxima massimo hoog hoogste najwyższy högst högsta yüksek макс максимум max maximum 最高价
        最高 最高價 高 高値 price_high 고가 tertinggi askhi dlyhigh prchd high_1 tr_price_high
        pre_max
    """,
    low="""
        low low_price px_low lwpric tief tiefst tiefstkurs tagestief plus_bas bas mínimo mínima laag
        laagste najniższy lägst lägsta düşük мин минимум min minimum 最低价 最低 最低價 低 安値
        price_low 저가 terendah bidlo dlylow prcld low_1 tr_price_low pre_min
    """,
    volume="""
        volume total_volume px_volume total_traded_quantity tottrdqty ttltradgvol shares_traded
        volumen volumi stücke wolumen wol volym hacim hac объём 成交量 交易量 出来高 거래량 vol
        dlyvol cshtrd acvol_uns tr_volume qua_tot
    """,
    realised_variance="""
        realised_variance realized_variance realised_var realized_var rk_th2 rv5 rv5_ss rv10
        rk_parzen rv rvar
    """,
    volatility="""
        implied_volatility implied_vol iv ivol atm_iv volatility realised_volatility
        realized_volatility realised_vol realized_vol volatilität volatilité volatilidad volatilità
        波动率
    """,
    log_returns="log_return log_returns log_ret",
    returns="""
        return returns ret daily_return daily_returns simple_return rendite rendement rendimento
        rentabilidad retorno 收益率
    """,
)

# What a value column holds, in order of preference.
KIND_OF_ROLE = {
    "adjusted": "prices",
    "total_return": "returns",
    "close": "prices",
    "volatility": "volatility",
    "realised_variance": "volatility",
    "log_returns": "returns",
    "returns": "returns",
}
PRICE_ROLES = ("", "close", "adjusted")  # a column of unknown name is taken for prices

GENERIC_NAMES = {
    "value",
    "values",
    "obsvalue",
    "level",
    "index",
    "wert",
    "valeur",
    "valor",
    "valore",
}
VAGUE_PRICES = {"price", "last", "preis", "prix", "precio", "prezzo"}  # or one series among others
NOT_SERIES = alias_table(
    other="""
        year month day week weekday quarter change chg pct_change pct_chg percent_change change_pct
        net_change veränderung variation 涨跌幅 涨跌额 market_cap turnover dividend dividends
        open_interest decimals unit_mult
    """
)
# What a file may say about corporate actions, beside a close that ignores them.
ACTIONS = alias_table(
    previous_close="pre_close 前收盘 前收盘价 昨收 昨收价",
    multiplier="adj_factor adjustment_factor 复权因子",
    divisor="cfacpr dlycumfacpr ajexdi",
    split="stock_splits split splits split_ratio split_factor split_coefficient",
    dividend="dividends dividend dividend_amount div_cash ex_dividend divamt divd",
    gain="capital_gains capital_gain",
)
ACTION_FIELDS = {role for role, _ in ACTIONS.values()} | {"contract", "traded_close"}
ADJUSTMENT = re.compile(r"(?<!un)adj|ajust|ajex|bereinig|复权|調整", re.IGNORECASE)
POLYGON_LETTERS = {
    "T": "ticker",
    "t": "timestamp",
    "o": "open",
    "h": "high",
    "l": "low",
    "c": "close",
    "v": "volume",
}
CRSP_RETURNS = {"ret", "dlyret", "mthret"}  # always in decimals
CRSP_PRICES = {"prc", "dlyprc"}  # raw, and negative where they are the middle of bid and ask
ORDINARY_SEGMENTS = ["EQ", "BE", "BZ", "SM", "ST"]  # India's NSE lists block deals beside these
MISSING_RETURNS = [-99.99, -999, -66, -77, -88, -99]  # Kenneth French's library, and CRSP

BLOOMBERG_SECURITY = re.compile(r"\S.* (Index|Equity|Curncy|Comdty)")
VOLATILITY_INDEX = re.compile(
    r"(?<![a-z])(v?vix(cls|current|archive|history)?|indiavix|vx[nodj](cls)?|vxeem|rvx|ovx|gvz|evz"
    r"|vdax(new)?|v[12]x|v2tx|vstoxx|vftse|ivuk|vcac|vsmi|vaex|vhsi|vkospi|dvol"
    r"|implied.?vol(atility)?|^(i?vol|iv)$|(iv|hv|ivol)[ _-]?\d{1,3}[dwm]?)"
    r"(?![a-z])",
    re.IGNORECASE,
)
