#pragma once

#include <functional>
#include <variant>

#include "targets/target_spec.h"
#include "worker/process.h"
#include "worker/worker_status.h"

namespace tensift {

inline constexpr std::string_view kWorkerLog = "worker.log";
// The work is done, and its result is being sent.
inline constexpr std::string_view kAnswerStage = "answer";

// The supervisor's handle on one tensift-worker process, which holds LibTorch and the target. After a crash or a
// timeout it may be of no further use.
class WorkerProcess {
 public:
  // A message, or the crash or timeout that ended the worker.
  using Event = std::variant<Json, Outcome>;

  explicit WorkerProcess(const TargetSpec& spec);

  void send(const Json& message) { process_.channel().send(message); }
  // Nothing if there is no news for a moment. Throws Interrupted, and the errors that the worker reports.
  std::optional<Event> poll(double timeoutSeconds);
  WorkerStatus& status() { return status_; }
  double cpuSeconds() const { return process_.cpuSeconds(); }
  const fs::path& folder() const { return scratch_.path(); }
  // Whether it has come back from its last ending, as one that serves from forks does from a crash.
  bool isRevived() const { return isRevived_; }

 private:
  Outcome crashOf(Failure death);

  ScratchFolder scratch_;
  WorkerStatus status_;
  Process process_;
  bool isRevived_ = false;
};

// Throws SetupError, for a worker's end that no program is to blame for.
[[noreturn]] void failWorker(const Outcome& ending);

}  // namespace tensift
