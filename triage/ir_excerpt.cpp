#include "triage/ir_excerpt.h"

#include <fmt/format.h>

#include <boost/algorithm/string/find_iterator.hpp>
#include <boost/algorithm/string/finder.hpp>
#include <boost/algorithm/string/iter_find.hpp>

#include "support/text.h"
#include "worker/python_tools.h"

namespace tensift {
namespace {

constexpr size_t kMaxBytes = 8000;

struct Section {
  std::string name;
  std::string text;
};

std::vector<Section> sectionsOf(const std::string& ir) {
  std::vector<std::string> parts;
  const std::string whole = "\n" + ir;
  boost::iter_split(parts, whole, boost::first_finder("\n== "));
  std::vector<Section> sections;
  for (const std::string& part : parts) {
    const size_t end = part.find('\n');
    if (end != std::string::npos && part.find_first_not_of('\n', end) != std::string::npos)
      sections.push_back({part.substr(0, end), part.substr(end + 1)});
  }
  return sections;
}

}  // namespace

IrExcerpt excerptOf(const Finding& bisected, const std::string& ir) {
  const Bisection& bisection = bisected.bisection;
  const Outcome& outcome = bisected.outcome;
  const std::vector<Section> sections = sectionsOf(ir);
  const auto whole = [&](std::string_view name, const char* title, const char* language) {
    std::string text;
    for (const Section& section : sections) text += section.name == name ? section.text : "";
    return text.empty() ? IrExcerpt() : IrExcerpt{title, language, abbreviate(text, kMaxBytes)};
  };
  const bool isLaterCall = outcome.mismatch && outcome.mismatch->slot.call > 0;
  if (bisection.stage == "guards" || (isLaterCall && bisection.stage == "dynamo"))
    return whole("guards", "The guards, which have let a later call through", "text");
  if (bisection.stage == "jit") return whole("jit", "The generated code", "llvm");
  if (bisection.stage == "decomposition" || bisection.stage == "aot_autograd")
    return whole("aot_autograd", "The graphs after AOTAutograd and the decompositions", "python");
  // A section of Inductor's names the pass and the patterns that it has applied.
  const auto guilty = std::ranges::find_if(sections, [&](const Section& section) {
    return section.name == bisection.stage ||
           (!bisection.cure.empty() && section.name.find(bisection.cure) != std::string::npos);
  });
  if (guilty == sections.end()) return whole("kernels", "The generated kernels", "cpp");
  if (guilty == sections.begin()) return whole(guilty->name, "The program after that pass", "text");
  const std::string diff = callPythonTool("sources.diff", {{"before", guilty[-1].text}, {"after", guilty->text}});
  return {fmt::format("What {} changes", guilty->name), "diff", abbreviate(diff, kMaxBytes)};
}

}  // namespace tensift
