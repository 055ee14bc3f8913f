#include "corpus/known.h"

#include <boost/algorithm/string.hpp>

#include "corpus/standing.h"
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

// The signature of a mismatch names only an operator, which has many ways to go wrong.
bool looksAlike(const Bug& bug, const KnownBug& knownBug) {
  if (!knownBug.isVague && (!needsCulprit(bug.outcome) || bug.script)) return true;
  const Graph& known = knownBug.graph;
  const auto hasOperator = [&](const Node& node) {
    return std::ranges::count(bug.graph.nodes, node.baseName(), &Node::baseName) > 0;
  };
  const auto isOfItsCategory = [&](const Input& input) {
    return info(input.type.dtype).category == info(known.inputs.front().type.dtype).category;
  };
  return std::ranges::all_of(known.nodes, hasOperator) &&
         (known.inputs.empty() || std::ranges::any_of(bug.graph.inputs, isOfItsCategory));
}

}  // namespace

const std::vector<KnownBug>& knownBugs() {
  static const auto kBugs = [] {
    std::vector<KnownBug> bugs;
    for (const auto& [path, text] : embeddedFiles()) {
      if (!path.starts_with("corpus/known/")) continue;
      bugs.push_back({fs::path(path).stem(), valueOf(text, "title"), valuesOf(text, "signature"),
                      wordsOf(text, "affected"), wordsOf(text, "unaffected"), valueOf(text, "report"), parseGraph(text),
                      valueOf(text, "vague") == "yes"});
    }
    return bugs;
  }();
  return kBugs;
}

const KnownBug* findKnown(const Bug& bug) {
  if (!bug.target.usesInductor()) return nullptr;
  const std::string release = releaseIn(bug.environment, bug.target);
  const auto fits = [&](const KnownBug& known) {
    return std::ranges::count(known.signatures, bug.signature) > 0 &&
           std::ranges::count(known.unaffected, release) == 0 && looksAlike(bug, known);
  };
  const auto found = std::ranges::find_if(knownBugs(), fits);
  return found == knownBugs().end() ? nullptr : &*found;
}

}  // namespace tensift
