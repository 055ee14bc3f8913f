#include "cli/model_statement.h"

#include <fmt/ranges.h>

#include <ranges>

#include "support/text.h"

namespace tensift {
namespace {

constexpr size_t kMostLines = 12;

std::string listOf(const std::string& title, const std::vector<std::string>& lines, size_t most) {
  std::string text = lines.empty() ? "" : title + ":\n";
  for (const std::string& line : lines | std::views::take(most)) text += fmt::format("  {}\n", printable(line));
  return lines.size() > most ? fmt::format("{}  and {} more, which --json lists\n", text, lines.size() - most) : text;
}

std::string lineOf(const ModelStatement::Breakage& bug) {
  return fmt::format("{}  {}{}{}{}", bug.id, bug.label, bug.lines.empty() ? "" : " at ", fmt::join(bug.lines, ", "),
                     bug.isScriptsOwn ? ", in the script as it is" : "");
}

}  // namespace

std::string ModelStatement::text() const {
  std::string text = fmt::format(
      "Checked {} of the {} ({}%) that {} was seen to compile, in {} at other sizes, values and options. {} agreed "
      "with eager, {} failed, and {} could not be judged.\n",
      checkedOperators, countOf(operators, "different operator"),
      100 * checkedOperators / std::max<size_t>(operators, 1), script, countOf(parts, "part"), agreed, failed,
      parts - agreed - failed);
  const std::string since = baseline.empty() ? "" : " that works on " + baseline;
  std::vector<std::string> broken;
  std::ranges::transform(bugs, std::back_inserter(broken), lineOf);
  text += listOf("Not checked", notChecked, kMostLines) + listOf("What broke" + since, broken, broken.size()) +
          listOf("Failures that are not settled", unsettled, kMostLines);
  if (!bugs.empty() || !unsettled.empty()) return text;
  if (agreed == 0) return text + "That is too little to say anything.\n";
  if (notChecked.empty()) return fmt::format("{}Nothing{} broke.\n", text, since);
  return fmt::format("{}No {} showed in what was checked, which is not all of the script.\n", text,
                     baseline.empty() ? "bug" : "regression from " + baseline);
}

Document ModelStatement::json() const {
  Document ids = Document::array();
  for (const Breakage& bug : bugs) ids.push_back(bug.id);
  return {{"operators", operators},    {"checked", checkedOperators},
          {"not_checked", notChecked}, {"bugs", ids},
          {"unsettled", unsettled},    {"text", text()}};
}

}  // namespace tensift
