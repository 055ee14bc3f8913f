#include <fmt/ranges.h>

#include <boost/algorithm/string/trim.hpp>
#include <ranges>

#include "graph/text/text.h"
#include "reports/dashboard/dashboard.h"
#include "reports/dashboard/picture.h"
#include "reports/privacy.h"
#include "reports/repro/repro.h"
#include "reports/template.h"
#include "store/bug_status.h"
#include "store/priority.h"
#include "store/workdir.h"
#include "support/text.h"

namespace tensift {
namespace {

constexpr size_t kCellsInRow = 8;

Shape positionOf(size_t index, const Shape& shape) {
  Shape position = contiguousStrides(shape);
  for (size_t d = 0; d < shape.size(); ++d) position[d] = static_cast<int64_t>(index) / position[d] % shape[d];
  return position;
}

// A row of the view ends where one of the tensor does, unless those are very short.
Json valuesOf(const Outcome& outcome) {
  if (!outcome.mismatch || outcome.mismatch->excerpt.eager.empty()) return false;
  const Excerpt& excerpt = outcome.mismatch->excerpt;
  const bool followsRows = !excerpt.shape.empty() && excerpt.shape.back() > 2;
  Json rows = Json::array();
  for (size_t i = 0; i < excerpt.eager.size(); ++i) {
    const Shape position = positionOf(excerpt.start + i, excerpt.shape);
    if (rows.empty() || rows.back()["cells"].size() == kCellsInRow || (followsRows && position.back() == 0))
      rows.push_back({{"position", fmt::to_string(position)}, {"cells", Json::array()}});
    rows.back()["cells"].push_back({{"eager", excerpt.eager[i]},
                                    {"compiled", excerpt.compiled.at(i)},
                                    {"is_wrong", std::ranges::count(excerpt.wrong, i) > 0}});
  }
  return {{"rows", rows},
          {"shape", fmt::to_string(excerpt.shape)},
          {"is_whole", std::ssize(excerpt.eager) == elementCount(excerpt.shape)}};
}

Json factsOf(const Bug& bug) {
  Json facts = Json::array();
  const auto add = [&](std::string_view name, const std::string& value, const std::string& link = "") {
    if (!value.empty()) facts.push_back({{"name", name}, {"value", withoutPrivatePaths(value)}, {"link", link}});
  };
  const auto addAddress = [&](std::string_view name, const std::string& address) {
    add(name, address, address.starts_with("https://") || address.starts_with("http://") ? address : "");
  };
  const Bisection& bisection = bug.bisection;
  const Ranking ranking = rankingOf(bug);
  add("priority", fmt::format("{}: {}", nameOf(ranking.priority), ranking.reason));
  add("stage", bisection.stage.empty() ? bug.outcome.stage() : bisection.stage);
  add("culprit", bisection.culprit);
  for (const auto& [file, function, line, evidence] : bisection.suspects)
    add("suspect", fmt::format("{}:{} {} ({})", file, line, function, evidence));
  for (const MapRow& row : bisection.map) {
    add("fails with other " + row.respect, fmt::to_string(fmt::join(row.failing, ", ")));
    add("passes with other " + row.respect, fmt::to_string(fmt::join(row.passing, ", ")));
  }
  add("workaround", bisection.spelledWorkaround());
  if (bug.mark.status == kReported) addAddress("reported", bug.mark.reference);
  if (bug.mark.status == kDuplicate)
    add("duplicate of", bug.mark.reference, "../" + bug.mark.reference + "/index.html");
  if (!bug.listedUnder.empty()) add("same cause as", bug.listedUnder, "../" + bug.listedUnder + "/index.html");
  for (const std::string& id : bug.sameCause) add("same cause", id, "../" + id + "/index.html");
  if (const KnownBug* known = bug.cause.known) {
    add("known as", known->title);
    addAddress("public report", known->report);
    add("known to affect", fmt::to_string(fmt::join(known->affected, ", ")));
  }
  for (const Variant& release : bisection.releases) add("PyTorch " + release.name, release.result());
  add("operators", fmt::format("{}, from {}{}", bug.program.operators().size(), bug.opsBefore,
                               bug.reduced ? "" : " (not fully minimized yet)"));
  add("seen", fmt::format("{}, first at {}", countOf(bug.hits, "time"), bug.firstSeen));
  add("repeats", fmt::format("in {:.0f}% of tries", 100 * bug.repeatRate));
  if (bug.provenance) add("found by", fmt::format("fuzz --seed {}{}", bug.provenance->seed, bug.provenance->options));
  if (bug.provenance) add("generator", bug.provenance->generator);
  for (const auto& [name, value] : bug.environment) add(name, value);
  return facts;
}

}  // namespace

std::string bugPage(const Bug& bug) {
  const PythonProgram repro = reproScript(bug);
  std::vector<std::string> files{"repro.py", "report.md"};
  if (bug.program.script() == nullptr) files.emplace_back(BugFiles{}.graph);
  std::ranges::copy(repro.dataFiles | std::views::keys, std::back_inserter(files));
  const std::string trace = bug.outcome.failure ? boost::trim_copy(bug.outcome.failure->trace) : "";
  return renderMarkup("bug.inja",
                      {{"id", bug.id},
                       {"standing", nameOf(statusOf(bug))},
                       {"verdict", bug.outcome.label()},
                       {"target", bug.target.name},
                       {"operators", abbreviate(fmt::to_string(fmt::join(bug.program.operators(), " → ")), 120)},
                       {"message", withoutPrivatePaths(bug.outcome.message)},
                       {"facts", factsOf(bug)},
                       {"picture", bug.program.script() != nullptr ? Json(false) : pictureOf(bug.program.graph())},
                       {"values", valuesOf(bug.outcome)},
                       {"trace", withoutPrivatePaths(trace)},
                       {"excerpt_title", bug.bisection.excerpt.title},
                       {"excerpt", withoutPrivatePaths(bug.bisection.excerpt.text)},
                       {"repro", repro.source},
                       {"files", files}});
}

}  // namespace tensift
