"""The one repair stage, between reading and everything else. docs/repairs.md gives the evidence.

A rule judges a row by the rows before it and by at most `REACH` rows after it.
"""

from collections.abc import Callable, Sequence

from volcore.data.repairs import actions, misprints, pauses, ranges, sessions, splits
from volcore.data.repairs.draft import REACH, Draft

__all__ = ["RAW_RULES", "REACH", "SESSION_RULES", "VALUE_RULES", "Draft"]

Rule = Callable[[Draft], None]

# Which rows are days. These run before the periods per year and the units are settled.
SESSION_RULES: Sequence[Rule] = (
    sessions.drop_filled_weekends,
    sessions.drop_rows_before_listing,
    sessions.drop_holiday_fillers,
    sessions.merge_weekend_stubs,
    sessions.drop_unfinished_bar,
)
# What each day's values are.
VALUE_RULES: Sequence[Rule] = (
    misprints.mend_stray_closes,
    misprints.mend_reversed_jumps,
    actions.apply_stated_actions,
    splits.judge_lasting_jumps,
    ranges.blank_impossible_bars,
    ranges.blank_wild_ranges,
    ranges.rebuild_copied_bars,
    pauses.mark_halts,
    pauses.scale_gaps,
)
# With `raw`, only what no estimator could compute with.
RAW_RULES: Sequence[Rule] = (ranges.blank_impossible_bars,)
