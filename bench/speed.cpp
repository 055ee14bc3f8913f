// The rate of a whole fuzzing iteration on builtin's interpreter, beside that of eager alone on the same programs. Each
// program is a mutant of an 8-operator parent. It takes `--runs` and `--seed`.

#include <fmt/format.h>

#include <ctime>

#include "cli/options.h"
#include "fuzz/generators/random.h"
#include "fuzz/mutate/mutators.h"
#include "graph/text/text.h"
#include "targets/builtin/backends.h"
#include "targets/runner.h"
#include "tests/eager_deaths.h"

namespace tensift {
namespace {

const Command kCommand{"speed", "", "", "", {"runs", "seed"}, nullptr};

constexpr size_t kOperators = 8;
constexpr size_t kParents = 2000;
// The two measurements take turns, so that a busy machine slows both.
constexpr size_t kBatch = 500;

template <typename Work>
void timed(double& seconds, const Work& work) {
  const std::clock_t start = std::clock();
  work();
  seconds += static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC;
}

void measure(const Options& options) {
  const ScratchFolder scratch;
  WorkerStatus status(scratch.path());
  const auto target = builtinRunner({.builtinBackend = std::string(kInterpreterBackend)}, status);
  Random random(options.seed.value_or(1));
  const TrialHook onTrial = [&](const Graph& trial) {
    if (killsEager(trial.nodes.back())) throw EagerError("a deadly operator");
    status.showProgram(printGraph(trial));
  };
  std::vector<Graph> parents;
  while (parents.size() < kParents) {
    Graph parent = generateProgram(random, kOperators, onTrial);
    // As in a campaign's corpus.
    const Verdict verdict = runOrDecline([&] { return target->explore(parent); }).verdict;
    if (verdict == Verdict::Ok || verdict == Verdict::Unsupported) parents.push_back(std::move(parent));
  }

  double mutating = 0;
  double testing = 0;
  double eager = 0;
  size_t programs = 0;
  size_t operators = 0;
  for (; programs < options.runs.value_or(30000); programs += kBatch) {
    std::vector<Graph> batch(kBatch);
    for (Graph& graph : batch) {
      timed(mutating, [&] {
        graph = mutate(random.pick(parents), random.pick(mutators()), random, onTrial);
        status.showProgram(printGraph(graph));
      });
      timed(testing, [&] {
        runOrDecline([&] { return target->explore(graph); });
        target->takeNewCoverage(graph.nodes.size());
      });
      operators += graph.nodes.size();
    }
    timed(eager, [&] { std::ranges::for_each(batch, [](const Graph& graph) { runEager(graph); }); });
  }
  const auto count = static_cast<double>(programs);
  fmt::print("{} programs of {:.1f} operators\n", programs, static_cast<double>(operators) / count);
  fmt::print("eager alone      {:6.0f} a CPU second\n", count / eager);
  fmt::print(
      "whole iteration  {:6.0f} a CPU second: {:.0f} us to mutate, {:.0f} us for eager, compiling, running and "
      "judging\n",
      count / (mutating + testing), 1e6 * mutating / count, 1e6 * testing / count);
  fmt::print("ratio            {:6.3f}\n", eager / (mutating + testing));
}

}  // namespace
}  // namespace tensift

int main(int argc, char** argv) { tensift::measure(tensift::parseOptions(tensift::kCommand, {argv + 1, argv + argc})); }
