#include <algorithm>
#include <bitset>
#include <tuple>
#include <unordered_map>

#include "volcore/peers.hpp"

namespace volcore::peers {
namespace {

constexpr std::size_t kYear = kYearQuarters * kQuarter;
constexpr std::size_t kMostCalendars = 16;
/// Paris's six holidays are all Hong Kong's too, so it takes seven to identify an exchange.
constexpr std::size_t kManyHolidays = 7;

/// Bit 0 is the first day of a year.
using Year = std::bitset<kYear>;

/// The days outside any break of 16 days or more, which is a suspension and no holiday.
Year listed_days(const Year& open) {
  Year away = ~open;
  for (const int shift : {1, 2, 4, 8}) away &= away >> shift;
  for (const int shift : {1, 2, 4, 8}) away |= away << shift;
  return ~away;
}

struct Pattern {
  Year open, listed;
  std::vector<Index> members;
};

bool follows(const Pattern& series, const Pattern& leader) {
  const Year known = series.listed & leader.listed;
  if (known.count() < kYear / 2) return false;
  const std::size_t allowed = 2 * known.count() / kYear;
  if (((series.open ^ leader.open) & known).count() <= allowed) return true;
  const Year holidays = ~leader.open & (leader.open << 7 | leader.open >> 7) & known;
  return (series.open & ~leader.open & known).none() && holidays.count() >= kManyHolidays;
}

/// The distinct years, the commonest and then the fullest first.
std::vector<Pattern> ranked_patterns(const std::vector<Year>& years) {
  std::unordered_map<Year, std::vector<Index>> holders;
  for (Index member = 0; member < std::ssize(years); ++member)
    if (years[member].any()) holders[years[member]].push_back(member);
  std::vector<Pattern> patterns;
  for (auto& [open, members] : holders)
    patterns.push_back({open, listed_days(open), std::move(members)});
  std::sort(patterns.begin(), patterns.end(), [](const Pattern& a, const Pattern& b) {
    const auto rank = [](const Pattern& p) { return std::tuple(p.members.size(), p.open.count()); };
    if (rank(a) != rank(b)) return rank(a) > rank(b);
    for (std::size_t day = 0; day < kYear; ++day)
      if (a.open[day] != b.open[day]) return a.open[day];
    return false;
  });
  return patterns;
}

/// Each pattern joins the first leader that it follows, or else leads.
std::vector<Pattern> merged(std::vector<Pattern> patterns) {
  std::vector<Pattern> leaders;
  for (Pattern& pattern : patterns) {
    const auto leader = std::find_if(leaders.begin(), leaders.end(),
                                     [&](const Pattern& other) { return follows(pattern, other); });
    if (leader != leaders.end())
      leader->members.insert(leader->members.end(), pattern.members.begin(), pattern.members.end());
    else if (leaders.size() < kMostCalendars && follows(pattern, pattern))
      leaders.push_back(std::move(pattern));
  }
  return leaders;
}

}  // namespace

ByQuarter<std::int8_t> shared_calendars(std::span<const Member> members, std::int64_t first_day,
                                        Index quarters) {
  ByQuarter<std::int8_t> calendars = ByQuarter<std::int8_t>::Zero(members.size(), quarters);
  std::vector<Year> years(members.size());
  std::vector<std::size_t> rows(members.size(), 0);
  for (Index quarter = 1; quarter < quarters; ++quarter) {
    const std::int64_t end = first_day + quarter * kQuarter;
    for (std::size_t member = 0; member < members.size(); ++member) {
      const auto dates = members[member].dates;
      std::size_t row = rows[member];
      years[member] >>= kQuarter;
      for (; row < dates.size() && dates[row] < end; ++row)
        years[member].set(kYear - (end - dates[row]));
      rows[member] = row;
    }
    std::int8_t number = 0;
    for (const Pattern& calendar : merged(ranked_patterns(years))) {
      if (calendar.members.size() < 2) continue;
      ++number;
      for (const Index member : calendar.members) calendars(member, quarter) = number;
    }
  }
  return calendars;
}

}  // namespace volcore::peers
