#pragma once

#include <optional>

#include "compiler/compiler.h"
#include "outcome/run_result.h"
#include "worker/worker_status.h"

namespace tensift {

// Eager's run of a program, and what the compiler's host has learnt from it, by call and node.
struct EagerReference {
  explicit EagerReference(const Graph& graph);

  RunResult result;
  std::vector<std::vector<compiler::NodeFacts>> facts;
};

// Calls one program on the in-tree compiler, with LibTorch as the host of its opaque calls. It compiles on the first
// call, and again for a call that the compiled code does not cover.
class CompiledCalls {
 public:
  CompiledCalls(const Graph& graph, const EagerReference& eager, const compiler::Settings& settings,
                WorkerStatus& status)
      : graph_(graph), eager_(eager), settings_(settings), status_(status) {}

  RunResult run(size_t call, compiler::Backend backend);
  // That of the last call. Null if compiling failed.
  const compiler::Compilation* compilation() const { return compilation_ ? &*compilation_ : nullptr; }

 private:
  RunResult observe(size_t call, compiler::Backend backend);
  void leaveOpenGradientsToEager(RunResult& result, const std::vector<Input>& inputs, compiler::Host& host) const;

  const Graph& graph_;
  const EagerReference& eager_;
  const compiler::Settings& settings_;
  WorkerStatus& status_;
  std::optional<compiler::Compilation> compilation_;
};

}  // namespace tensift
