#include <fmt/format.h>

#include "compiler/compiler.h"
#include "oracle/eager.h"
#include "oracle/judge.h"
#include "targets/local_targets.h"
#include "targets/piecewise.h"

// The linker brackets the counters of all instrumented code, which is compiler/ alone.
extern const uint8_t kFirstCounter asm("__start___sancov_cntrs");
extern const uint8_t kCountersEnd asm("__stop___sancov_cntrs");

namespace tensift {
namespace {

// "compiler/fuse.cpp:revisits".
std::string frameOf(const std::source_location& where) {
  const fs::path file = where.file_name();
  std::string function = where.function_name();
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  if (const size_t at = function.find(kAnonymous); at != std::string::npos) function.erase(at, kAnonymous.size());
  function.resize(std::min(function.find('('), function.size()));
  return fmt::format("compiler/{}:{}", file.filename().string(), function.substr(function.find_last_of(": ") + 1));
}

class BuiltinTarget : public LocalTarget {
 public:
  BuiltinTarget(const TargetSpec& spec, Beacon& beacon) : faults_(spec.faults), beacon_(beacon) {}

  Outcome run(const Graph& graph, const Probe& probe) override {
    skippedPass_ = probe.without;
    beacon_.enter(kEagerStage);
    const RunResult eager = runEager(graph);
    // The compiler checks no arguments, so what it does with an invalid program means nothing.
    if (eager.failure) return judgeEagerFailure(*eager.failure);
    const RunResult compiled = runCompiled(graph);
    beacon_.enter("judge");
    // This compiler ignores options, so the judge must not rely on what they promise.
    Graph asCompiled = graph;
    asCompiled.options.clear();
    return judge(asCompiled, eager, compiled, runEager);
  }

  Environment environment() override { return {{"libtorch", libTorchVersion()}}; }

  std::vector<uint32_t> takeNewCoverage() override {
    const std::span counters(&kFirstCounter, &kCountersEnd);
    reported_.resize(counters.size());
    std::vector<uint32_t> fresh;
    for (uint32_t edge = 0; edge < counters.size(); ++edge) {
      if (counters[edge] == 0 || reported_[edge] != 0) continue;
      reported_[edge] = 1;
      fresh.push_back(edge);
    }
    return fresh;
  }

 private:
  compiler::CompiledFunction compile(const Graph& graph) {
    return {graph, faults_, [&](std::string_view pass) { beacon_.enter(pass); }, skippedPass_};
  }

  std::vector<Tensor> runCall(const Graph& graph, size_t call, compiler::CompiledFunction& whole,
                              std::string& fallback) {
    try {
      return whole(graph.inputsOfCall(call));
    } catch (const compiler::Unsupported& refusal) {
      // These reach across operators, so no piece of the program stands alone.
      if (graph.backward || graph.autocast || graph.mutates()) throw;
      fallback = refusal.what();
    }
    return runPiecewise(
        graph, call, [&](const Graph& piece) { return compile(piece)(piece.inputs); },
        [&] { beacon_.enter(kEagerStage); });
  }

  RunResult runCompiled(const Graph& graph) {
    RunResult result;
    compiler::CompiledFunction whole = compile(graph);
    try {
      for (size_t call = 0; call < graph.callCount(); ++call) {
        size_t index = 0;
        for (Tensor& output : runCall(graph, call, whole, result.fallback)) {
          output.strides.clear();
          result.observations.push_back({{Slot::Role::Output, call, index++}, std::move(output)});
        }
      }
    } catch (const compiler::Unsupported& error) {
      result.failure = {.type = "Unsupported", .message = error.what(), .declined = true};
    } catch (const EagerError& error) {
      result.failure = {.type = "Unsupported",
                        .message = fmt::format("a piece that eager rejects: {}", error.what()),
                        .declined = true};
    } catch (const compiler::InternalError& error) {
      result.failure = {"AssertionError", fmt::format("expected that {}", error.what()), frameOf(error.location),
                        beacon_.stage()};
    } catch (const std::exception& error) {
      result.failure = {"std::exception", error.what(), "", beacon_.stage()};
    }
    return result;
  }

  compiler::FaultSet faults_;
  Beacon& beacon_;
  std::string skippedPass_;
  std::vector<uint8_t> reported_;
};

}  // namespace

std::unique_ptr<LocalTarget> makeBuiltinTarget(const TargetSpec& spec, Beacon& beacon) {
  return std::make_unique<BuiltinTarget>(spec, beacon);
}

}  // namespace tensift
