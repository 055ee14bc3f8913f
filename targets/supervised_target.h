#pragma once

#include <memory>
#include <optional>

#include <set>
#include "support/files.h"
#include "support/json.h"
#include "targets/batch.h"
#include "targets/runner.h"
#include "targets/target_spec.h"

namespace tensift {

class WorkerProcess;

// Lists of ATen operators, by what they are lists of.
using OperatorTables = std::map<std::string, std::set<std::string>>;

// A target in a persistent worker, which is started on demand and replaced when it dies or hangs.
class SupervisedTarget {
 public:
  explicit SupervisedTarget(TargetSpec spec);
  ~SupervisedTarget();

  // A hang counts only if it happens again with twice the time.
  Outcome run(const Graph& graph, const RunOverrides& overrides = {});
  // Sets the worker going. The next request must be `run` with the same arguments, which waits for the result.
  void startRun(const Graph& graph, const RunOverrides& overrides);
  // With the kernels of all built at once. Gives a result for each pack, or what ended the worker.
  std::variant<std::vector<PackResult>, Outcome> runBatch(const std::vector<Pack>& packs);
  Environment environment();
  // For batches, and before the first request. `focus` holds files and folders.
  void measureCoverage(std::vector<std::string> focus) { focus_ = std::move(focus); }

  // These use the worker's LibTorch alone.
  // Large tensors come abridged, and without `withFloats` those of floats come with no values at all.
  Trace trace(const Graph& graph, bool withFloats = true);
  // Throws GraphError for an operator that does not exist. Takes text, so that the error has the user's own position.
  void check(const std::string& text);
  // For the orders of fuzz/generators/generator.h. If eager dies while the program is built, that is the program.
  std::string generate(const Json& orders);

  // Inductor's "lowerings" and "decompositions", and the operators that generated programs have "reached".
  OperatorTables operatorTables();

  // By default for work that keeps to time limits of its own. Gives the reply, or what ended the worker.
  std::variant<Json, Outcome> request(const Json& request, double timeoutSeconds = INFINITY);
  // Sets the worker going. The next request must be the same, and waits for the reply.
  void start(const Json& request);
  // Calls a function such as "worker.setup.versions" in the worker's Python.
  Json callPython(std::string_view function, const Json& arguments = Json::object());

  // An empty folder that the worker can read, also from a sandbox. It lasts until the next call, or the worker's end.
  fs::path inbox();

  // Makes the next request start a fresh worker.
  void retire();
  // Ends the worker.
  void stop();
  const TargetSpec& spec() const { return spec_; }
  // Of its workers, since the last call. What one has used since then is lost if it is replaced.
  double takeCpuSeconds();
  // What the last worker to die or hang was building or running.
  const std::string& lastProgram() const { return lastProgram_; }

 private:
  // A sandboxed worker cannot, and each would take twice as long to start.
  void fillLastingCache() const;
  std::unique_ptr<WorkerProcess> startWorker() const;
  // The reply, or what ended the worker.
  template <typename Reply>
  std::variant<Reply, Outcome> ask(const Json& request, double timeoutSeconds);
  template <typename Reply>
  Reply callOrThrow(const Json& request);

  TargetSpec spec_;
  std::unique_ptr<WorkerProcess> worker_;
  bool isRunStarted_ = false;
  double cpuSeconds_ = 0;
  std::optional<std::vector<std::string>> focus_;
  std::string lastProgram_;
};

}  // namespace tensift
