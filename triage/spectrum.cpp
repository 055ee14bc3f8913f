#include "triage/spectrum.h"

#include <fmt/ranges.h>

#include <boost/algorithm/string.hpp>
#include <boost/regex.hpp>
#include <cmath>
#include <ranges>

#include "minimizer/graph/reducer.h"
#include "support/text.h"

namespace tensift {
namespace {

constexpr size_t kMostSuspects = 5;
constexpr size_t kShortestName = 3;
// The run without the culprit counts for that many twins.
constexpr double kWeightOfCure = 2;
// These are added to a function's most telling line, which gives from 0 to 1.
constexpr double kWeightOfTraceback = 1.5;
// An error that is only passed on has come from elsewhere.
constexpr double kWeightOfRelay = 0.6;
constexpr double kWeightOfCulpritsName = 0.7;
constexpr double kWeightOfOperatorsName = 0.5;
// Less if other functions mention that name too.
constexpr double kWeightOfMention = 0.7;
// It takes another branch than in the passing runs, and is not just called by a function that does.
constexpr double kWeightOfBranching = 0.2;
// One of a line or two mostly just serves others.
constexpr double kWeightOfLength = 0.25;
constexpr double kLinesOfFullWeight = 4;
// For each frame further out, and for each later group of sources.
constexpr double kFactorOfFrame = 0.8;
constexpr double kFactorOfGroup = 0.75;

using Words = std::vector<std::string>;

// Of "avg_pool1d" and of "averagePool".
Words wordsOf(const std::string& name) {
  static const boost::regex kWord("[A-Z]?[a-z]{3,}");
  Words words(boost::sregex_token_iterator(name.begin(), name.end(), kWord), boost::sregex_token_iterator());
  for (std::string& word : words) boost::to_lower(word);
  return words;
}

// The share of a name's words that a function's has too, in any ending.
double likeness(const Words& name, const Words& function) {
  constexpr size_t kStem = 4;
  const auto isThere = [&](const std::string& word) {
    return std::ranges::any_of(function,
                               [&](const std::string& own) { return own.starts_with(word.substr(0, kStem)); });
  };
  return name.empty() ? 0
                      : static_cast<double>(std::ranges::count_if(name, isThere)) / static_cast<double>(name.size());
}

// "file:function" and a line, the innermost first.
std::vector<std::pair<std::string, int>> framesOf(const Outcome& outcome, const Reached& failing) {
  static const boost::regex kFrame(R"re(File "[^"\n]*/(torch/[^"\n]*)", line (\d{1,9}), in (\w+))re");
  std::vector<std::pair<std::string, int>> frames;
  if (!outcome.failure) return frames;
  const std::string& trace = outcome.failure->trace;
  for (boost::sregex_iterator frame(trace.begin(), trace.end(), kFrame); frame != boost::sregex_iterator(); ++frame) {
    const std::string file = frame->str(1) + ":";
    const int line = std::stoi(frame->str(2));
    // A traceback has the function's bare name.
    const auto whole = std::ranges::find_if(failing, [&](const auto& one) {
      return one.first.starts_with(file) && one.first.ends_with(frame->str(3)) && reaches(failing, one.first, line);
    });
    frames.emplace(frames.begin(), whole == failing.end() ? file + frame->str(3) : whole->first, line);
  }
  // A failed assertion of builtin names its pass without the folder.
  for (const auto& [function, lines] : failing) {
    if (trace.empty() && boost::erase_first_copy(function, "passes/") == outcome.failure->frame)
      frames.emplace_back(function, lines.back());
  }
  return frames;
}

struct Scored {
  double score = 0;
  int line = 0;
  Words evidence{};
};

Scored scoreLines(const Spectrum& spectrum, const std::string& function, std::vector<int> lines) {
  std::ranges::sort(lines);
  lines.erase(std::ranges::unique(lines).begin(), lines.end());
  const auto reaching = [&](const std::vector<Reached>& runs, int line) {
    return static_cast<double>(
        std::ranges::count_if(runs, [&](const Reached& run) { return reaches(run, function, line); }));
  };
  const auto twins = static_cast<double>(spectrum.passing.size());
  const double cure = spectrum.cured.empty() ? 0 : kWeightOfCure;
  const auto isCuredAway = [&](int line) { return cure > 0 && !reaches(spectrum.cured, function, line); };
  std::vector<double> shares;
  for (const int line : lines) {
    const double missing = twins - reaching(spectrum.passing, line) + (isCuredAway(line) ? cure : 0);
    shares.push_back(missing / std::max(twins + cure, 1.0) * (1 + reaching(spectrum.alsoFailing, line)) /
                     static_cast<double>(1 + spectrum.alsoFailing.size()));
  }
  const auto best = std::ranges::max_element(shares);
  Scored scored{*best, lines[best - shares.begin()]};
  if (std::ranges::min(shares) < *best) scored.score += kWeightOfBranching;
  scored.score += kWeightOfLength * std::min(1.0, std::log(lines.size()) / std::log(kLinesOfFullWeight));
  if (const double missing = twins - reaching(spectrum.passing, scored.line); missing > 0)
    scored.evidence.push_back(
        fmt::format("not reached by {} of {}", missing, countOf(spectrum.passing.size(), "passing twin")));
  if (isCuredAway(scored.line)) scored.evidence.emplace_back("not reached once the bug is worked around");
  return scored;
}

void scoreName(const std::vector<Words>& names, const Words& ofCulprit, const std::string& function, Scored& scored) {
  const Words own = wordsOf(function.substr(function.find(':')));
  double best = 0;
  for (const Words& name : names) best = std::max(best, likeness(name, own));
  const double culprit = likeness(ofCulprit, own);
  scored.score += (kWeightOfOperatorsName * best) + (kWeightOfCulpritsName * culprit);
  if (best == 1 || culprit == 1)
    scored.evidence.emplace_back(culprit == 1 ? "named after the culprit" : "named after what the program calls");
}

// A function that handles many methods or operators tests for their names.
void scoreMentions(const Spectrum& spectrum, std::map<std::string, Scored>& functions) {
  std::map<std::string, Words> mentioners;
  for (const auto& [function, names] : spectrum.mentions) {
    for (const std::string& name : functions.contains(function) ? names : Words()) mentioners[name].push_back(function);
  }
  std::vector<std::pair<std::string, Words>> rarestFirst(mentioners.begin(), mentioners.end());
  std::ranges::stable_sort(rarestFirst, {}, [](const auto& one) { return one.second.size(); });
  std::set<std::string> scored;
  for (const auto& [name, all] : rarestFirst) {
    for (const std::string& function : all) {
      if (!scored.insert(function).second) continue;
      functions[function].score += kWeightOfMention / std::sqrt(all.size());
      if (all.size() <= kMostSuspects) functions[function].evidence.push_back("mentions " + name);
    }
  }
}

}  // namespace

std::vector<std::string> namesIn(const Finding& finding) {
  Words names = finding.program.operators();
  // The minimizer puts it in the place of any write.
  std::erase(names, kPlainWrite);
  if (const Script* script = finding.program.script()) std::ranges::copy(script->uses, std::back_inserter(names));
  for (std::string& name : names) {
    if (!name.ends_with("__")) boost::trim_right_if(name, boost::is_any_of("_="));
  }
  std::erase_if(names, [&](const std::string& name) {
    return name.size() < kShortestName || std::ranges::count(finding.bisection.bystanders, name) > 0;
  });
  return names;
}

bool reaches(const Reached& run, const std::string& function, int line) {
  const auto lines = run.find(function);
  return lines != run.end() && std::ranges::count(lines->second, line) > 0;
}

std::vector<SuspectedPlace> rankSuspects(const Finding& finding, const Spectrum& spectrum,
                                         const Ladder::Sources& sources) {
  const auto groupOf = [&](const std::string& function) {
    const auto holdsIt = [&](const Words& starts) {
      return std::ranges::any_of(starts, [&](const std::string& start) { return function.starts_with(start); });
    };
    return std::ranges::find_if(sources, holdsIt) - sources.begin();
  };
  std::map<std::string, Scored> functions;
  for (const auto& [function, lines] : spectrum.failing) {
    if (groupOf(function) < std::ssize(sources)) functions[function] = scoreLines(spectrum, function, lines);
  }
  scoreMentions(spectrum, functions);
  const auto frames = framesOf(finding.outcome, spectrum.failing);
  // A run that ends in an error may leave no lines.
  for (const auto& [function, line] : frames) {
    if (groupOf(function) < std::ssize(sources)) functions.try_emplace(function);
  }
  std::vector<Words> names;
  std::ranges::transform(namesIn(finding), std::back_inserter(names), wordsOf);
  const Words ofCulprit = wordsOf(finding.bisection.culprit);
  for (auto& [function, scored] : functions) {
    scoreName(names, ofCulprit, function, scored);
    scored.score *= std::pow(kFactorOfGroup, groupOf(function));
  }
  std::set<std::string> inTraceback;
  for (const auto& [function, line] : frames) {
    if (!functions.contains(function) || !inTraceback.insert(function).second) continue;
    const double weight = namesItsCause(finding.outcome) ? kWeightOfTraceback : kWeightOfRelay;
    Scored& scored = functions[function];
    scored = {scored.score + (weight * std::pow(kFactorOfFrame, inTraceback.size() - 1)), line, {"in the traceback"}};
  }
  std::vector<std::pair<std::string, Scored>> ranked(functions.begin(), functions.end());
  std::erase_if(ranked, [](const auto& one) { return one.second.evidence.empty(); });
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& one) { return one.second.score; });
  std::vector<SuspectedPlace> suspects;
  for (const auto& [function, scored] : ranked | std::views::take(kMostSuspects)) {
    const size_t colon = function.find(':');
    suspects.push_back({function.substr(0, colon), function.substr(colon + 1), scored.line,
                        fmt::to_string(fmt::join(scored.evidence, ", "))});
  }
  return suspects;
}

}  // namespace tensift
