#include "corpus/known.h"

#include <boost/algorithm/string.hpp>

#include "graph/text/text.h"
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

}  // namespace

const std::vector<KnownBug>& knownBugs() {
  static const auto kBugs = [] {
    std::vector<KnownBug> bugs;
    for (const auto& [path, text] : embeddedFiles()) {
      if (!path.starts_with("corpus/known/")) continue;
      const Script script{
          .source = std::string(text), .constructs = valuesOf(text, "construct"), .uses = wordsOf(text, "uses")};
      bugs.push_back({.name = fs::path(path).stem(),
                      .title = valueOf(text, "title"),
                      .symptoms = valuesOf(text, "symptom"),
                      .affected = wordsOf(text, "affected"),
                      .unaffected = wordsOf(text, "unaffected"),
                      .report = valueOf(text, "report"),
                      .program = path.ends_with(".py") ? Program(script) : Program(parseGraph(text)),
                      .cure = valueOf(text, "cure"),
                      .bystanders = wordsOf(text, "bystander"),
                      .target = valueOf(text, "target")});
    }
    return bugs;
  }();
  return kBugs;
}

}  // namespace tensift
