#include <fmt/ranges.h>
#include <algorithm>
#include <boost/algorithm/string/replace.hpp>
#include "compiler/compiler.h"
#include "support/error.h"
#include "targets/builtin/backends.h"
#include "targets/target_kind.h"

namespace tensift {
namespace {

void configure(const TargetOptions& options, TargetSpec& spec) {
  const compiler::FaultSet checked(options.faults);
  const auto passes = compiler::optionalPasses();
  for (const std::string& pass : options.without) {
    if (std::ranges::count(passes, pass) > 0) continue;
    throw InputError(fmt::format("--without: '{}' is no pass that can be switched off; choose from {}", pass,
                                 fmt::join(passes, ", ")));
  }
  spec.faults = options.faults;
  spec.builtinBackend = options.backend;
  spec.without = options.without;
}

// The outcome itself blames a pass.
Ladder ladder(const LadderSubject& /*subject*/) {
  using enum Intervention::Kind;
  Ladder ladder{{{"", {StopAfter, std::string(kInterpreterBackend)}}, {"", {StopAfter, std::string(kJitBackend)}}}};
  for (const std::string_view pass : compiler::optionalPasses()) ladder.ablation.push_back({Skip, std::string(pass)});
  for (const std::string_view pass : compiler::optionalPasses())
    ladder.sources[std::string(pass)] = {{boost::replace_all_copy(fmt::format("compiler/passes/{}.", pass), "-", "_")}};
  ladder.sources["decompose"].insert(ladder.sources["decompose"].begin(), std::vector<std::string>{"compiler/rules/"});
  ladder.sources["differentiate"].push_back({"compiler/rules/derivatives."});
  for (const auto& [stage, files] : {std::pair{"lower", "compiler/passes/lower."},
                                     {"guards", "compiler/guards."},
                                     {"interpret", "compiler/backends/execute."},
                                     {"jit", "compiler/backends/emit_llvm."}})
    ladder.sources[stage] = {{files}};
  return ladder;
}

}  // namespace

TargetKind builtinKind() {
  return {.name = "builtin",
          .title = "tensift's own compiler",
          .options = {"fault", "without"},
          .backends = {kInterpreterBackend, kJitBackend},
          .isDefault = true,
          .configure = configure,
          .capabilities = [](const TargetSpec&) { return Capabilities{}; },
          .ladder = ladder};
}

}  // namespace tensift
