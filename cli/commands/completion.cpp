#include <fmt/format.h>

#include <algorithm>
#include "cli/commands/commands.h"
#include "compiler/context.h"
#include "fuzz/generators/names.h"
#include "reports/template.h"
#include "support/error.h"
#include "support/text.h"
#include "targets/target_kind.h"

namespace tensift {
namespace {

// For any other option that takes a value, the shell offers files.
Json choicesByOption() {
  Json faults{"all"};
  for (const compiler::FaultInfo& fault : compiler::allFaults()) faults.push_back(fault.name);
  std::vector<std::string_view> backends;
  for (const TargetKind& kind : targetKinds())
    std::ranges::remove_copy(kind.backends, std::back_inserter(backends), "*");
  return {{"target", targetNames()}, {"generators", generatorNames()},
          {"backend", backends},     {"device", {"cpu", "cuda"}},
          {"fault", faults},         {"without", compiler::optionalPasses()}};
}

}  // namespace

int completionCommand(const Options& options) {
  const std::string& shell = options.operand;
  if (shell != "bash" && shell != "zsh" && shell != "fish")
    throw InputError(fmt::format("there is completion for bash, zsh and fish, not for '{}'", shell));
  Json rows = Json::array();
  for (const Command& command : commands()) {
    std::vector<std::string_view> names = command.options;
    names.insert(names.end(), {"json", "help"});
    rows.push_back({{"name", command.name}, {"summary", shellQuote(command.summary)}, {"options", names}});
  }
  fmt::print("{}", renderTemplate(shell == "fish" ? "completion_fish.inja" : "completion_bash.inja",
                                  {{"is_zsh", shell == "zsh"}, {"commands", rows}, {"choices", choicesByOption()}}));
  return kDone;
}

}  // namespace tensift
