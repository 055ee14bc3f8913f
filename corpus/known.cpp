#include "corpus/known.h"

#include <boost/algorithm/string.hpp>

#include "corpus/identity.h"
#include "corpus/standing.h"
#include "graph/catalogue.h"
#include "graph/text.h"
#include "support/embedded.h"
#include "support/files.h"

namespace tensift {
namespace {

std::vector<std::string> valuesOf(std::string_view text, const std::string& field) {
  std::vector<std::string> lines;
  boost::split(lines, text, boost::is_any_of("\n"));
  const std::string start = "# " + field + ": ";
  std::erase_if(lines, [&](const std::string& line) { return !line.starts_with(start); });
  for (std::string& line : lines) line.erase(0, start.size());
  return lines;
}

std::string valueOf(std::string_view text, const std::string& field) { return boost::join(valuesOf(text, field), " "); }

std::vector<std::string> wordsOf(std::string_view text, const std::string& field) {
  std::vector<std::string> words;
  boost::split(words, valueOf(text, field), boost::is_space());
  std::erase(words, "");
  return words;
}

// An operator has many ways to go wrong, and one more operator may well make another bug.
bool looksAlike(const Bug& bug, const KnownBug& known) {
  if (!known.isVague && !needsCulprit(bug.outcome)) return true;
  const auto standsFor = [&](const std::string& theirs, const std::string& ours) {
    const Operator* row = findOperator(ours);
    return theirs == ours || (theirs == known.bystander && row != nullptr && row->isPointwise());
  };
  return !bug.script && std::ranges::equal(operatorsOf(known.graph), operatorsOf(bug.graph), standsFor) &&
         (known.isVague || std::ranges::includes(conditionsOf(bug.graph), conditionsOf(known.graph)));
}

}  // namespace

const std::vector<KnownBug>& knownBugs() {
  static const auto kBugs = [] {
    std::vector<KnownBug> bugs;
    for (const auto& [path, text] : embeddedFiles()) {
      if (!path.starts_with("corpus/known/")) continue;
      bugs.push_back({fs::path(path).stem(), valueOf(text, "title"), valuesOf(text, "symptom"),
                      wordsOf(text, "affected"), wordsOf(text, "unaffected"), valueOf(text, "report"), parseGraph(text),
                      valueOf(text, "vague") == "yes", valueOf(text, "bystander")});
    }
    return bugs;
  }();
  return kBugs;
}

const KnownBug* findKnown(const Bug& bug) {
  if (!bug.target.usesInductor()) return nullptr;
  const std::string release = releaseIn(bug.environment, bug.target);
  const std::string symptom = symptomOf(bug.outcome);
  const auto fits = [&](const KnownBug& known) {
    return std::ranges::count(known.symptoms, symptom) > 0 && std::ranges::count(known.unaffected, release) == 0 &&
           looksAlike(bug, known);
  };
  const auto found = std::ranges::find_if(knownBugs(), fits);
  return found == knownBugs().end() ? nullptr : &*found;
}

}  // namespace tensift
