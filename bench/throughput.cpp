// CPU seconds for each generated program on torch.compile: in a plain loop that compiles and compares one at a time,
// and in batches at each stage. It takes `--runs`, `--size`, `--seed`, and `--torch` or `--python`.

#include <fmt/format.h>
#include <sys/resource.h>

#include <numeric>

#include "cli/choose.h"
#include "cli/options.h"
#include "emit/python.h"
#include "fuzz/generators/sample_orders.h"
#include "graph/text/text.h"
#include "support/random.h"

namespace tensift {
namespace {

const Command kCommand{"throughput", "", "", "", {"runs", "size", "seed", "torch", "python"}, nullptr};

constexpr size_t kBatch = 50;
// Enough to have Inductor load its modules and patterns, which a campaign pays for once.
constexpr size_t kWarmUps = 12;

double secondsOfChildren() {
  rusage usage{};
  getrusage(RUSAGE_CHILDREN, &usage);
  return usage.ru_utime.tv_sec + usage.ru_stime.tv_sec + ((usage.ru_utime.tv_usec + usage.ru_stime.tv_usec) / 1e6);
}

// Gives the verdicts. Without a stage it is the plain loop.
std::vector<Verdict> runAll(SupervisedTarget& target, std::span<const Graph> programs,
                            const std::optional<std::string_view>& stopAfter) {
  std::vector<Verdict> verdicts;
  std::vector<Pack> packs;
  for (const Graph& program : programs) {
    if (!stopAfter) {
      verdicts.push_back(runOrDecline([&] { return target.run(program, {.limitsReruns = true}); }).verdict);
      continue;
    }
    packs.push_back({{program}, std::string(*stopAfter), {}, Shortcut::LateEntry});
    if (packs.size() < kBatch && &program != &programs.back()) continue;
    const auto answer = target.runBatch(std::exchange(packs, {}));
    for (const PackResult& result : std::get<0>(answer)) verdicts.push_back(result.outcomes.front().verdict);
  }
  return verdicts;
}

// A worker's time is known once it has ended, so that of one which only warms up is taken off.
std::pair<double, std::vector<Verdict>> measure(const TargetSpec& spec, std::span<const Graph> programs,
                                                const std::optional<std::string_view>& stopAfter) {
  std::vector<Verdict> verdicts;
  const auto secondsFor = [&](std::span<const Graph> timed) {
    const double before = secondsOfChildren();
    {
      SupervisedTarget target(spec);
      if (stopAfter) target.measureCoverage({});
      runAll(target, programs.first(kWarmUps), stopAfter ? std::optional(std::string_view()) : std::nullopt);
      verdicts = runAll(target, timed, stopAfter);
    }
    return secondsOfChildren() - before;
  };
  const double warmUp = secondsFor({});
  const double all = secondsFor(programs.subspan(kWarmUps));
  return {(all - warmUp) / static_cast<double>(programs.size() - kWarmUps), verdicts};
}

void compare(Options options) {
  options.target = pythonTarget();
  const TargetSpec spec = chooseTargets(options, false).front();
  std::vector<Graph> programs;
  {
    SupervisedTarget generator{TargetSpec{}};
    Random seeds(options.seed.value_or(1));
    while (programs.size() < kWarmUps + options.runs.value_or(100)) {
      Graph graph = parseGraph(generator.generate(SampleOrders{seeds.bits(), options.size}));
      // Some need a header of their own, whose precompiling would be charged to whichever loop came first.
      dropInductorOptions(graph);
      if (!generator.trace(graph).failure) programs.push_back(std::move(graph));
    }
    SupervisedTarget(spec).environment();
  }
  fmt::print("| way | CPU seconds a program | times the plain loop's rate | same verdict |\n|---|---|---|---|\n");
  const auto [plain, expected] = measure(spec, programs, std::nullopt);
  fmt::print("| plain loop | {:.2f} | 1 | |\n", plain);
  for (const std::string_view stopAfter : {std::string_view(), kCodegenStage, kPassesStage}) {
    const auto [seconds, verdicts] = measure(spec, programs, stopAfter);
    const size_t same =
        std::inner_product(verdicts.begin(), verdicts.end(), expected.begin(), size_t{0}, std::plus(), std::equal_to());
    fmt::print("| batches, {} | {:.2f} | {:.1f} | {} of {} |\n", stopAfter.empty() ? "whole compiler" : stopAfter,
               seconds, plain / seconds, same, verdicts.size());
    std::fflush(stdout);
  }
}

}  // namespace
}  // namespace tensift

int main(int argc, char** argv) { tensift::compare(tensift::parseOptions(tensift::kCommand, {argv + 1, argv + argc})); }
