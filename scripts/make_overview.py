"""Draw the README's picture from the bundled stocks.

python scripts/make_overview.py
"""

from pathlib import Path

import volcore
from volcore.report.figures import draw

stocks = volcore.load_market("stocks")
outlook = volcore.outlook(volcore.load_market("stocks", series=["AAPL"]), horizons=range(1, 64))
contest = volcore.compare(stocks, ["garch", "gjr-t", "har", "ewma", "pretrained"], horizons=5)
figure = draw([*outlook.document().charts, *contest.document().charts])
figure.savefig(Path(__file__).parents[1] / "docs/overview.png", dpi=100)
