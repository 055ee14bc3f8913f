#include "reports/dashboard/plots.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include <ranges>
#include "targets/target_kind.h"
#include "targets/target_spec.h"

namespace tensift {
namespace {

// Of the area inside the axes; index.inja leaves room for the labels.
constexpr double kWidth = 300;
constexpr double kHeight = 120;
// A job on torch counts its programs a round at a time, so a rate is taken over this part of a campaign.
constexpr size_t kRateWindows = 12;

using Line = std::vector<std::pair<double, double>>;
using Measure = std::function<double(const std::vector<Sample>&, size_t)>;

// 1, 2 or 5 times a power of ten, for at most four steps.
double stepFor(double largest) {
  const double power = std::pow(10, std::floor(std::log10(largest / 4)));
  for (const double factor : {1, 2, 5}) {
    if (4 * factor * power >= largest) return factor * power;
  }
  return 10 * power;
}

Json ticksUpTo(double end, double step, const std::function<double(double)>& place) {
  Json ticks = Json::array();
  for (int i = 0; i * step <= end * 1.001; ++i)
    ticks.push_back({{"at", std::lround(place(i * step))}, {"label", fmt::format("{:g}", i * step)}});
  return ticks;
}

Json plotOf(const std::string& title, const std::vector<Line>& lines) {
  double seconds = 1;
  double top = 1;
  for (const Line& line : lines) {
    for (const auto& [time, value] : line) {
      seconds = std::max(seconds, time);
      top = std::max(top, value);
    }
  }
  const auto [unit, unitName] = seconds > 7200  ? std::pair(3600.0, "hours")
                                : seconds > 120 ? std::pair(60.0, "minutes")
                                                : std::pair(1.0, "seconds");
  const double step = std::max(stepFor(top), 1.0);
  top = std::ceil(top / step) * step;
  const auto heightOf = [&](double value) { return kHeight * (1 - (value / top)); };
  Json paths = Json::array();
  for (const Line& line : lines) {
    std::string points;
    for (const auto& [time, value] : line)
      points += fmt::format("{:.1f},{:.1f} ", kWidth * time / seconds, heightOf(value));
    paths.push_back(points);
  }
  const double end = seconds / unit;
  return {{"title", title},
          {"unit", unitName},
          {"lines", paths},
          {"across", ticksUpTo(end, stepFor(end), [&](double time) { return kWidth * time / end; })},
          {"up", ticksUpTo(top, step, heightOf)}};
}

// Of the campaigns that had the target, or of all.
std::vector<Line> linesOf(const std::vector<CampaignRecord>& campaigns, const std::string& target,
                          const Measure& measure) {
  std::vector<Line> lines;
  for (const CampaignRecord& campaign : campaigns) {
    if (!target.empty() && !campaign.targets.contains(target)) continue;
    Line& line = lines.emplace_back();
    for (size_t i = 0; i < campaign.samples.size(); ++i) {
      line.emplace_back(campaign.started - campaigns.front().started + campaign.samples[i].seconds,
                        measure(campaign.samples, i));
    }
  }
  return lines;
}

double countIn(const std::map<std::string, uint64_t>& counts, const std::string& target) {
  return counts.contains(target) ? static_cast<double>(counts.at(target)) : 0;
}

}  // namespace

Json plotsOf(const std::vector<CampaignRecord>& campaigns) {
  Json plots = Json::array();
  const auto add = [&](const std::string& title, const std::string& target, const Measure& measure) {
    const std::vector<Line> lines = linesOf(campaigns, target, measure);
    if (!lines.empty()) plots.push_back(plotOf(title, lines));
  };
  add("Stored bugs", "", [](const auto& samples, size_t i) { return static_cast<double>(samples[i].bugs); });
  for (const TargetKind& kind : targetKinds() | std::views::reverse) {
    const std::string target(kind.name);
    add(fmt::format("{}: {} covered", target, kind.coverageUnit), target,
        [&](const auto& samples, size_t i) { return countIn(samples[i].coverage, target); });
    add(target + ": programs a second", target, [&](const auto& samples, size_t i) {
      const Sample& from = samples[i - std::min(i, 1 + (samples.size() / kRateWindows))];
      const double programs = countIn(samples[i].executions, target) - countIn(from.executions, target);
      return programs / std::max(samples[i].seconds - from.seconds, 1.0);
    });
  }
  return plots;
}

}  // namespace tensift
