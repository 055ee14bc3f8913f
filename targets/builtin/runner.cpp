#include <fmt/format.h>

#include "graph/ir/edit.h"
#include "oracle/eager/eager.h"
#include "oracle/judge/slope.h"
#include "targets/builtin/backends.h"
#include "targets/builtin/blame.h"
#include "targets/builtin/coverage.h"
#include "targets/builtin/jit_budget.h"
#include "targets/runner.h"

namespace tensift {
namespace {

using compiler::Backend;

// The last back end to run a compiled program on.
using ChooseBackend = std::function<Backend(const compiler::Compilation&)>;

bool haveEqualValues(const RunResult& a, const RunResult& b) {
  const auto cells = [](const Observation& observation) -> auto& { return observation.tensor.cells; };
  return !a.failure && !b.failure && std::ranges::equal(a.observations, b.observations, {}, cells, cells);
}

class BuiltinRunner : public Runner {
 public:
  BuiltinRunner(const TargetSpec& spec, WorkerStatus& status)
      : settings_{.faults = compiler::FaultSet(spec.faults),
                  .without = spec.without,
                  .onPass = [&status](std::string_view pass) { status.enter(pass); }},
        first_(spec.builtinBackend == kJitBackend ? Backend::Native : Backend::Interpreter),
        last_(spec.builtinBackend == kInterpreterBackend ? Backend::Interpreter : Backend::OptimizedNative),
        status_(status) {}

  Outcome run(const Graph& graph, const RunOverrides& overrides) override {
    compiler::Settings settings = settings_;
    std::ranges::copy(overrides.without, std::back_inserter(settings.without));
    std::string ir;
    std::string latest;
    if (overrides.dumpsIr) {
      settings.onDump = [&](std::string_view pass, const std::string& text) {
        ir += text == latest ? fmt::format("== {}: no change\n\n", pass) : fmt::format("== {}\n{}\n", pass, text);
        latest = text;
      };
    }
    const Backend stopAfter = overrides.stopAfter == kInterpreterBackend ? Backend::Interpreter
                              : overrides.stopAfter == kJitBackend       ? Backend::Native
                                                                         : Backend::OptimizedNative;
    Outcome outcome = runAndJudge(graph, settings, false, [&](const compiler::Compilation&) { return stopAfter; });
    outcome.ir = std::move(ir);
    if (overrides.tracesLines)
      outcome.reached = linesOf(graph, settings, std::min({stopAfter, last_, Backend::Native}));
    return outcome;
  }

  Outcome explore(const Graph& graph) override {
    return runAndJudge(graph, settings_, true, [&](const compiler::Compilation& compiled) {
      return last_ == Backend::Interpreter ? last_ : jitBudget_.choose(compiled.program());
    });
  }

  // Also leaves libFuzzer only the edges for which this is the smallest program so far. How often an edge was taken
  // follows from sizes, and looking at all of them would cost it a quarter of the time.
  NewCoverage takeNewCoverage(size_t programSize) override {
    const std::span<uint8_t> counters = edgeCounters();
    if (counters.size() > EdgeRecords::kRoom)
      throw SetupError("the compiler has more edges than the status page has room for");
    EdgeRecords& records = status_.edges();
    records.count = counters.size();
    for (size_t edge = 0; edge < counters.size(); ++edge) records.hits[edge] += counters[edge] != 0 ? 1 : 0;
    // The larger the smaller the program, and never 0.
    const auto score = static_cast<uint16_t>(UINT16_MAX - std::min<size_t>(programSize, UINT16_MAX - 1));
    uint8_t hasRecord = 0;
    for (size_t edge = 0; edge < counters.size(); ++edge) {
      hasRecord |= counters[edge] =
          static_cast<uint8_t>(counters[edge] != 0) & static_cast<uint8_t>(score > records.scores[edge]);
    }
    NewCoverage news;
    for (uint32_t edge = 0; hasRecord != 0 && edge < counters.size(); ++edge) {
      if (counters[edge] == 0) continue;
      news.smallest.push_back(edge);
      if (std::exchange(records.scores[edge], score) == 0) news.fresh.push_back(edge);
    }
    return news;
  }

 private:
  // In a run of its own, since blaming compiles the program in other ways too.
  Reached linesOf(const Graph& graph, const compiler::Settings& settings, Backend backend) {
    const EagerReference eager(graph);
    if (eager.result.failure) return {};
    std::ranges::fill(edgeCounters(), 0);
    CompiledCalls runner(graph, eager, settings, status_);
    for (size_t call = 0; call < graph.callCount(); ++call) {
      // The interpreter survives an access out of bounds.
      if (!runner.run(call, Backend::Interpreter).failure && backend == Backend::Native) runner.run(call, backend);
    }
    return linesOfCountedEdges();
  }

  Outcome runAndJudge(const Graph& graph, const compiler::Settings& settings, bool limitsReruns,
                      const ChooseBackend& choose) {
    status_.enter(kEagerStage);
    const EagerReference eager(graph);
    // The compiler checks no arguments, so what it does with an invalid program means nothing.
    if (eager.result.failure) return judgeEagerFailure(*eager.result.failure);
    // This compiler draws random numbers in its own way, whatever an option asks for.
    std::optional<Graph> withoutOptions;
    if (graph.sharesRandomNumbers()) withoutOptions.emplace(graph).options.clear();
    const Rerun rerun = [&](const Graph& program, Variation variation) {
      status_.enter(kRerunStage);
      RunResult result = runEager(program, variation);
      status_.enter("judge");
      return result;
    };
    const auto runPart = [&](const Graph& part) {
      compiler::Settings quiet = settings;
      quiet.onDump = nullptr;
      return runAndJudge(part, quiet, limitsReruns, choose);
    };
    // Judging and blaming take many runs, which a large program cannot afford.
    std::optional<Outcome> whenSmall;
    const auto failsWhenSmall = [&] {
      if (whenSmall) return isWrongCode(*whenSmall);
      const std::optional<Graph> small = withSmallExtents(graph);
      whenSmall = small ? runPart(*small) : Outcome{};
      return isWrongCode(*whenSmall);
    };
    Judge judge(withoutOptions ? *withoutOptions : graph, eager.result, rerun,
                {.limitsReruns = limitsReruns, .failsWhenSmall = std::ref(failsWhenSmall)});
    CompiledCalls runner(graph, eager, settings, status_);

    Outcome summary;
    for (size_t call = 0; call < graph.callCount(); ++call) {
      RunResult result = runner.run(call, first_);
      Outcome outcome = judge(result);
      const Backend last = result.failure ? first_ : std::min(choose(*runner.compilation()), last_);
      Backend backend = first_;
      while (!outcome.isBug() && backend < last) {
        backend = backend == Backend::Interpreter ? Backend::Native : Backend::OptimizedNative;
        if (backend == Backend::OptimizedNative && settings.skips("llvm")) break;
        RunResult native = runner.run(call, backend);
        if (!haveEqualValues(native, result)) outcome = judge(native);
        result = std::move(native);
      }
      checkAgainstSlope(graph, eager.result, result, rerun, outcome);
      if (isWrongCode(outcome)) {
        outcome.blame =
            failsWhenSmall() ? whenSmall->blame : blame({graph, eager, call, backend}, settings, judge, status_);
      }
      const std::vector<Graph> alone = programsOfRuleAlone(graph, outcome);
      const auto fails = [&](const Graph& part) { return isWrongCode(runPart(part)); };
      if (!alone.empty() && std::ranges::none_of(alone, fails)) {
        outcome = {Verdict::Inconclusive,
                   fmt::format("the results differ behind {}, whose own result is right", outcome.blame->rewrite)};
      }
      if (outcome.isBug()) return outcome;
      if (call == 0 || outcome.verdict > summary.verdict) summary = std::move(outcome);
    }
    return summary;
  }

  compiler::Settings settings_;
  Backend first_;
  Backend last_;
  WorkerStatus& status_;
  JitBudget jitBudget_;
};

}  // namespace

std::unique_ptr<Runner> builtinRunner(const TargetSpec& spec, WorkerStatus& status) {
  return std::make_unique<BuiltinRunner>(spec, status);
}

}  // namespace tensift
