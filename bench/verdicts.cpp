// Generates programs, runs each once on a target, and keeps the findings to be read. Nothing is minimized, so all the
// time goes into programs. It takes the options of `tensift fuzz`; program N is the one of seed `--seed` + N.

#include <fmt/format.h>

#include <map>
#include <set>

#include "cli/choose.h"
#include "cli/options.h"
#include "fuzz/generators/sample_orders.h"
#include "graph/ops/catalogue.h"
#include "graph/text/text.h"
#include "support/files.h"
#include "support/interrupt.h"
#include "targets/builtin/backends.h"

namespace tensift {
namespace {

const Command kCommand{
    "verdicts", "", "", "", {"runs", "size", "seed", "out", "target", "torch", "python", "backend", "device"}, nullptr};

constexpr size_t kMostOperatorsNamed = 20;

struct Tally {
  uint64_t programs = 0;
  uint64_t valid = 0;
  uint64_t inconclusive = 0;
  std::map<std::string, uint64_t> labels;
  std::set<std::string_view> operators;
  uint64_t lastNewOperator = 0;

  void count(const Graph& graph, const Outcome& outcome) {
    ++programs;
    ++labels[outcome.label()];
    if (outcome.verdict == Verdict::Invalid || outcome.eagerRejects ||
        (outcome.failure && outcome.stage() == kEagerStage))
      return;
    ++valid;
    inconclusive += outcome.verdict == Verdict::Inconclusive ? 1 : 0;
    for (const Node& node : graph.nodes) {
      const Operator* row = findOperator(node.op);
      if (row != nullptr && operators.insert(row->name).second) lastNewOperator = programs;
    }
  }

  void print() const {
    fmt::print("{} programs, {:.2f}% valid, {:.2f}% of those with a firm verdict\n", programs, 100.0 * valid / programs,
               100.0 * (valid - inconclusive) / valid);
    for (const auto& [label, count] : labels) fmt::print("{:>9} {}\n", count, label);
    fmt::print("{} of {} operators in valid programs, the last of them in program {}\n", operators.size(),
               catalogue().size(), lastNewOperator);
    if (catalogue().size() - operators.size() > kMostOperatorsNamed) return;
    for (const Operator& op : catalogue()) {
      if (!operators.contains(op.name)) fmt::print("never valid: {}\n", op.name);
    }
  }
};

void measure(const Options& options, Tally& tally) {
  SupervisedTarget target(chooseTargets(options, false).front());
  target.environment();
  const RunOverrides overrides{target.spec().can().runsInPython ? "" : std::string(kInterpreterBackend)};
  for (uint64_t number = 0; number < options.runs.value_or(1000); ++number) {
    const uint64_t seed = options.seed.value_or(0) + number;
    const std::string text = target.generate(SampleOrders{seed, options.size});
    const Graph graph = parseGraph(text);
    Outcome outcome = runOrDecline([&] { return target.run(graph, overrides); });
    // An earlier program may have damaged the heap; a dead worker has been replaced by now.
    if (outcome.failure && outcome.failure->processDied && !target.run(graph).isBug()) {
      outcome = {Verdict::Inconclusive, "a fresh worker does not repeat " + outcome.message};
    }
    tally.count(graph, outcome);
    if (target.spec().can().runsInPython || outcome.isBug())
      fmt::print(stderr, "{} {}: {}\n", seed, outcome.label(), outcome.message);
    if (options.out.empty() || !outcome.isBug()) continue;
    writeFile(fs::path(options.out) / fmt::format("{}.graph", seed),
              fmt::format("# {}: {}\n{}", outcome.label(), outcome.message, text));
  }
}

}  // namespace
}  // namespace tensift

int main(int argc, char** argv) {
  tensift::Tally tally;
  try {
    tensift::measure(tensift::parseOptions(tensift::kCommand, {argv + 1, argv + argc}), tally);
  } catch (const tensift::Interrupted&) {
    fmt::print("interrupted\n");
  }
  tally.print();
}
