#include "fuzz/generators/reach.h"

#include "fuzz/generate/grow.h"
#include "fuzz/generate/inputs.h"
#include "oracle/eager/dispatch_log.h"

namespace tensift {
namespace {

constexpr int kTriesPerOperator = 12;

}  // namespace

std::optional<Graph> programAround(const Operator& op, Random& random, bool backward) {
  Graph settings;
  settings.backward = backward;
  const SwarmConfig swarm{.families = {},
                          .dtypes = {DType::F32, DType::F32, sampleOtherDType(random, kNoFilter)},
                          .gradients = backward ? 1.0 : 0.0};
  ProgramBuilder builder(random, swarm, settings, [](const Graph&) {}, 2);
  if (!growOnNewInput(builder, op)) return std::nullopt;
  return builder.finish({});
}

std::set<std::string> operatorsReached() {
  Random random(0);
  std::vector<Graph> programs;
  for (const Operator& op : catalogue()) {
    for (int tries = 0; tries < kTriesPerOperator; ++tries) {
      if (auto program = programAround(op, random, tries % 2 == 0)) programs.push_back(std::move(*program));
    }
  }
  return operatorsDispatchedBy([&] {
    for (const Graph& program : programs) runEager(program);
  });
}

}  // namespace tensift
