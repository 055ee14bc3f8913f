#include "targets/worker_process.h"

#include <fmt/format.h>

#include <atomic>

#include "graph/text/lexer.h"
#include "outcome/json.h"
#include "support/interrupt.h"
#include "support/text.h"
#include "targets/packages.h"
#include "targets/sandbox_policy.h"

namespace tensift {
namespace {

constexpr std::chrono::milliseconds kPollInterval(50);

Launch workerLaunch(const TargetSpec& spec, const fs::path& scratch) {
  const fs::path program = ownExecutable().parent_path() / "tensift-worker";
  if (!fs::exists(program)) throw SetupError(fmt::format("{} is missing; build tensift again", program.string()));
  requireRoom(scratch);
  Launch launch{{program, scratch, dumpJson(Json(spec))},
                keepingUsers({{"OMP_NUM_THREADS", "1"}, {"MKL_NUM_THREADS", "1"}}),
                scratch / kWorkerLog,
                true};
  const fs::path packages = installPackages(spec);
  const auto append = [&](const char* variable, const std::string& entry) {
    const char* entries = std::getenv(variable);
    launch.environment[variable] = entries == nullptr || *entries == 0 ? entry : fmt::format("{}:{}", entries, entry);
  };
  if (!packages.empty()) append("PYTHONPATH", packages);
  if (!spec.isSandboxed) return launch;
  launch.confinement = confinementFor(spec, scratch);
  if (!packages.empty()) launch.confinement->readable.push_back(packages);
  const fs::path preloads = fs::weakly_canonical(program.parent_path() / "../lib/tensift");
  launch.confinement->readable.push_back(preloads);
  // By its name alone, since a path in LD_PRELOAD may hold no space.
  append("LD_LIBRARY_PATH", preloads);
  append("LD_PRELOAD", "libtensift-preload.so");
  // Hugging Face's libraries fail on a token file that they may not read, and wait for a network that is not there.
  launch.environment.insert({{"HF_TOKEN_PATH", "/dev/null"}, {"HF_HUB_OFFLINE", "1"}});
  return launch;
}

void throwIfError(const Json& message) {
  if (!message.contains("error")) return;
  const std::string cause = message.at("message");
  if (message["error"] == "graph") throw GraphError({message.at("line"), message.at("column")}, cause);
  if (message["error"] == "input") throw InputError(cause);
  throw SetupError(cause);
}

void tellNoticeOnce(const Json& message) {
  static std::atomic_flag hasTold;
  if (message.contains("notice") && !hasTold.test_and_set())
    fmt::print(stderr, "tensift: {}\n", printable(message["notice"]));
}

}  // namespace

void failWorker(const Outcome& ending) {
  throw SetupError(fmt::format("the worker failed: {}\n{}", ending.message, ending.failure->trace));
}

WorkerProcess::WorkerProcess(const TargetSpec& spec)
    : status_(scratch_.path()), process_(workerLaunch(spec, scratch_.path())) {}

Outcome WorkerProcess::crashOf(Failure death) {
  death.stage = status_.stage();
  death.frame = status_.frame();
  status_.rest();
  // Outside its kernels, eager dies wherever it first meets the heap that one of them has damaged.
  if (death.stage == kEagerStage && !death.frame.starts_with("at::native::")) death.frame.clear();
  if (death.stage == kRerunStage)
    return {Verdict::Inconclusive, "the results differ, and eager dies when it is asked why", death};
  if (death.stage == kAnswerStage)
    return {Verdict::Inconclusive, "the worker died afterwards, so some program has damaged its heap", death};
  return failedWith(Verdict::Crash, death);
}

std::optional<WorkerProcess::Event> WorkerProcess::poll(double timeoutSeconds) {
  if (interruptRequested()) throw Interrupted();
  // Asked first, so that what a dead worker had sent is still read.
  const bool hasEnded = process_.hasEnded();
  if (std::optional<Json> message = process_.receive(hasEnded ? std::chrono::milliseconds(0) : kPollInterval)) {
    throwIfError(*message);
    tellNoticeOnce(*message);
    isRevived_ = message->contains("died");
    if (isRevived_) return crashOf(message->at("died"));
    return Event(std::in_place_type<Json>, std::move(*message));
  }
  isRevived_ = false;
  if (hasEnded) return crashOf(process_.death());
  if (status_.timeInStage().count() > timeoutSeconds) {
    return failedWith(Verdict::Timeout,
                      {"Timeout", fmt::format("no answer within {:g} s", timeoutSeconds), "", status_.stage()});
  }
  return std::nullopt;
}

}  // namespace tensift
