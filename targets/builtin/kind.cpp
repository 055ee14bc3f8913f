#include <fmt/ranges.h>
#include <algorithm>
#include "compiler/compiler.h"
#include "support/error.h"
#include "targets/bisector.h"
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

RunOverrides cheapestOverrides(Bisector& bisector) {
  for (const std::string_view backend : {kInterpreterBackend, kJitBackend}) {
    if (bisector.fails({std::string(backend)})) return {std::string(backend)};
  }
  return {};
}

Bisection bisect(Bisector& bisector) {
  RunOverrides overrides = cheapestOverrides(bisector);
  const Outcome& outcome = bisector.fails(overrides) ? bisector.run(overrides) : bisector.bug.outcome;
  Bisection found{outcome.stage(), outcome.blame ? outcome.blame->rewrite : ""};
  // Each try of these costs a worker.
  if (outcome.isDeath() || outcome.verdict == Verdict::Timeout) return found;
  found.ablation.push_back({"as in the repro", outcome.verdict, true});
  for (const std::string_view pass : compiler::optionalPasses()) {
    overrides.without = pass;
    found.ablation.push_back(bisector.variant("--without " + overrides.without, overrides));
    if (pass == found.stage && bisector.cures(overrides)) found.workaround = found.ablation.back().name;
  }
  return found;
}

}  // namespace

TargetKind builtinKind() {
  return {.name = "builtin",
          .title = "tensift's own compiler",
          .options = {"fault", "without", "dump-ir"},
          .backends = {kInterpreterBackend, kJitBackend},
          .isDefault = true,
          .configure = configure,
          .capabilities = [](const TargetSpec&) { return Capabilities{.lacksGradients = true}; },
          .bisect = bisect,
          .cheapestOverrides = cheapestOverrides};
}

}  // namespace tensift
