#include <fmt/chrono.h>
#include <fmt/ranges.h>

#include <boost/algorithm/string/replace.hpp>
#include <numeric>
#include <ranges>

#include "graph/ops/catalogue.h"
#include "reports/dashboard/dashboard.h"
#include "reports/dashboard/plots.h"
#include "reports/privacy.h"
#include "reports/template.h"
#include "store/bug_status.h"
#include "store/conformance.h"
#include "store/generator_yield.h"
#include "store/priority.h"
#include "support/text.h"

namespace tensift {
namespace {

// Campaigns with less than this between them belong to one night.
constexpr double kLongestPauseSeconds = 3600;
constexpr size_t kLongestMessage = 240;

std::string timeOf(double seconds) {
  return fmt::format("{:%FT%TZ}", std::chrono::sys_seconds(std::chrono::seconds(static_cast<int64_t>(seconds))));
}

std::string spelledDuration(double seconds) {
  if (seconds < 120) return fmt::format("{:.0f} s", seconds);
  return seconds < 7200 ? fmt::format("{:.0f} min", seconds / 60) : fmt::format("{:.1f} h", seconds / 3600);
}

std::vector<CampaignRecord> lastNightOf(std::vector<CampaignRecord> campaigns) {
  size_t first = 0;
  double end = 0;
  for (size_t i = 0; i < campaigns.size(); ++i) {
    if (campaigns[i].started > end + kLongestPauseSeconds) first = i;
    end = std::max(end, campaigns[i].started + campaigns[i].samples.back().seconds);
  }
  campaigns.erase(campaigns.begin(), campaigns.begin() + first);
  return campaigns;
}

// Within a status, a wrong result that nothing announces is the worst.
std::pair<int, std::string_view> severityOf(const Outcome& outcome) {
  if (outcome.rank() > 0) return {2 + outcome.rank(), "minor"};
  if (outcome.mismatch) return {0, "silent"};
  return outcome.isDeath() || outcome.verdict == Verdict::Timeout ? std::pair(1, "fatal") : std::pair(2, "error");
}

// The largest first.
template <typename Number, typename Spell>
Json sharesOf(const std::map<std::string, Number>& amounts, const Spell& spell) {
  std::vector<std::pair<std::string, Number>> sorted(amounts.begin(), amounts.end());
  std::ranges::stable_sort(sorted, std::greater(), &std::pair<std::string, Number>::second);
  const auto values = amounts | std::views::values;
  const double total = std::accumulate(values.begin(), values.end(), 0.0);
  Json shares = Json::array();
  for (const auto& [name, amount] : sorted) {
    if (amount > 0)
      shares.push_back(
          {{"name", name}, {"amount", spell(amount)}, {"percent", fmt::format("{:.1f}", 100 * amount / total)}});
  }
  return shares;
}

Json talliesOf(const std::vector<CampaignRecord>& campaigns) {
  std::map<std::string, TargetTally> sums;
  for (const CampaignRecord& campaign : campaigns) {
    for (const auto& [target, tally] : campaign.targets) {
      TargetTally& sum = sums[target];
      for (const auto& [verdict, count] : tally.programs) sum.programs[verdict] += count;
      for (const auto& [activity, seconds] : tally.seconds) sum.seconds[activity] += seconds;
      sum.screened += tally.screened;
      sum.unrepeatable += tally.unrepeatable;
    }
  }
  Json tallies = Json::array();
  for (const auto& [target, sum] : sums | std::views::reverse) {
    tallies.push_back({{"target", target},
                       {"time", sharesOf(sum.seconds, spelledDuration)},
                       {"programs", sharesOf(sum.programs, std::identity())},
                       {"screened", sum.screened},
                       {"unrepeatable", sum.unrepeatable}});
  }
  return tallies;
}

Json generatorsOf(const std::vector<CampaignRecord>& campaigns, const std::vector<Bug>& bugs) {
  Json rows = Json::array();
  for (const auto& [name, yield] : generatorYields(campaigns, bugs))
    rows.push_back({{"name", name},
                    {"programs", yield.tally.programs},
                    {"time", spelledDuration(yield.tally.cpuSeconds)},
                    {"bugs", yield.bugs}});
  return rows;
}

// A cell shows the worst that has happened to it.
Json conformanceTableOf(const Conformance& conformance) {
  std::vector<std::string> dtypes;
  for (const DTypeInfo& dtype : allDTypes()) {
    const auto hasIt = [&](const auto& row) { return row.second.contains(std::string(dtype.name)); };
    if (std::ranges::any_of(conformance, hasIt)) dtypes.emplace_back(dtype.name);
  }
  Json rows = Json::array();
  for (const auto& [name, byDType] : conformance) {
    Json cells = Json::array();
    for (const std::string& dtype : dtypes) {
      const auto counts = byDType.contains(dtype) ? byDType.at(dtype) : std::map<std::string, uint64_t>();
      const auto* const worst =
          std::ranges::find_if(kConformanceResults, [&](const char* one) { return counts.contains(one); });
      const std::string result = worst == kConformanceResults.end() ? "" : *worst;
      cells.push_back({{"result", result},
                       {"text", boost::replace_all_copy(result, "_", " ")},
                       {"counts", fmt::to_string(counts)}});
    }
    rows.push_back({{"name", name}, {"cells", cells}});
  }
  return {{"dtypes", dtypes}, {"rows", rows}};
}

std::vector<std::string_view> operatorsMissedBy(const std::vector<CampaignRecord>& campaigns) {
  std::vector<std::string_view> missed;
  for (const Operator& row : catalogue()) {
    const auto hasIt = [&](const CampaignRecord& one) { return one.operators.contains(std::string(row.name)); };
    if (std::ranges::none_of(campaigns, hasIt)) missed.push_back(row.name);
  }
  return missed;
}

// The script draws the table, a screenful at a time. No "<" may stand in it, which could end its element.
std::string rowsOf(const std::vector<Bug>& bugs, const std::string& since) {
  Json rows = Json::array();
  for (const Bug& bug : bugs) {
    const BugStatus status = statusOf(bug);
    const auto [rank, severity] = severityOf(bug.outcome);
    const std::string stage = bug.bisection.stage.empty() ? bug.outcome.stage() : bug.bisection.stage;
    const bool isInEager = bug.outcome.stage() == kEagerStage;
    const Ranking ranking = rankingOf(bug);
    const std::array order{static_cast<int>(status),
                           static_cast<int>(ranking.priority),
                           bug.firstSeen < since ? 1 : 0,
                           isInEager ? 1 : 0,
                           bug.outcome.rank(),
                           rank};
    rows.push_back({{"id", bug.id},
                    {"standing", nameOf(status)},
                    {"order", order},
                    {"priority", nameOf(ranking.priority)},
                    {"priority_reason", ranking.reason},
                    {"backend", bug.target.backend()},
                    {"generator", bug.provenance ? bug.provenance->generator : ""},
                    {"severity", severity},
                    {"verdict", bug.outcome.label()},
                    {"target", isInEager ? kEagerStage : bug.target.name},
                    {"stage", stage},
                    {"operators",
                     fmt::to_string(fmt::join(bug.program.operators(), bug.program.script() != nullptr ? "; " : " "))},
                    {"message", withoutPrivatePaths(abbreviate(bug.outcome.message, kLongestMessage))},
                    {"hits", bug.hits},
                    {"first_seen", bug.firstSeen}});
  }
  return boost::replace_all_copy(dumpJson(rows), "<", "\\u003c");
}

}  // namespace

std::string indexPage(const Store& store) {
  std::vector<Bug> bugs = store.entries();
  for (Bug& bug : bugs) bug = publicFormOf(std::move(bug));
  const std::vector<CampaignRecord> night = lastNightOf(store.campaigns());
  const std::string since = night.empty() ? "" : timeOf(night.front().started);
  Json campaigns = Json::array();
  for (const CampaignRecord& campaign : night) {
    campaigns.push_back(
        {{"started", timeOf(campaign.started)},
         {"duration", spelledDuration(campaign.samples.back().seconds)},
         {"options", withoutPrivatePaths(fmt::format("--seed {}{}", campaign.seed, campaign.options))}});
  }
  const auto isFresh = [&](const Bug& bug) { return statusOf(bug) == BugStatus::New && bug.firstSeen >= since; };
  const std::string page =
      renderMarkup("index.inja", {{"name", store.workdir().root().filename()},
                                  {"stored", countOf(bugs.size(), "bug")},
                                  {"fresh", countOf(std::ranges::count_if(bugs, isFresh), "new bug")},
                                  {"came_back", std::ranges::count(bugs, BugStatus::CameBack, statusOf)},
                                  {"since", since},
                                  {"campaigns", campaigns},
                                  {"plots", plotsOf(night)},
                                  {"tallies", talliesOf(night)},
                                  {"generators", generatorsOf(night, bugs)},
                                  {"conformance", conformanceTableOf(conformanceOf(night, bugs))},
                                  {"missed", operatorsMissedBy(night)},
                                  {"operators", catalogue().size()}});
  return boost::replace_last_copy(page, "[\"rows\"]", rowsOf(bugs, since));
}

}  // namespace tensift
