#include "triage/script_workaround.h"

#include <fmt/format.h>

#include <boost/algorithm/string/replace.hpp>

#include "capture/capture.h"

namespace tensift {

std::string proveWorkaround(SupervisedTarget& target, const Script& script, const Bug& bug) {
  const auto cures = [&](const RunOverrides& overrides) {
    return runScript(target, script, overrides).outcome.verdict == Verdict::Ok;
  };
  constexpr std::string_view kOptions = "options=";
  if (const std::string& found = bug.bisection.workaround; found.starts_with(kOptions)) {
    std::string keywords = fmt::format(R"({{"options": {}}})", found.substr(kOptions.size()));
    for (const auto& [python, json] : {std::pair{": False", ": false"}, {": True", ": true"}, {": None", ": null"}})
      boost::replace_all(keywords, python, json);
    if (Json::accept(keywords) && cures({.keywords = keywords})) return found;
  }
  std::set<std::string> tried{""};
  for (const SourcePlace& place : bug.sourceOfOperators()) {
    if (!tried.insert(place.function).second) continue;
    const std::string setup = fmt::format("leave_to_eager({})", pythonString(place.function));
    if (cures({.setup = setup})) {
      return fmt::format("@torch.compiler.disable on {} in {}", place.function.substr(place.function.find(':') + 1),
                         fs::path(place.file).filename().string());
    }
  }
  return "";
}

}  // namespace tensift
