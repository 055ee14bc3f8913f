#pragma once

#include <chrono>
#include <list>
#include <set>

#include "triage/executor.h"

namespace tensift {

// Runs trials in up to `jobs` workers. With none given, it takes further ones where they pay.
class WorkerExecutor : public Executor {
 public:
  WorkerExecutor(TargetSpec spec, size_t jobs) : first_(std::move(spec)), jobs_(jobs) {}

  SupervisedTarget& target() { return first_; }
  void stop();

  const TargetSpec& spec() const override { return first_.spec(); }
  Environment environment() override;
  std::vector<Capture> run(std::span<const Trial> trials) override;
  Trace trace(const Graph& graph, bool withFloats) override { return first_.trace(graph, withFloats); }
  size_t widthFor(const Trial& trial) override;
  void refresh() override;
  bool isPatched() override;
  std::string defaultOf(const std::string& option) override;
  void prepareReport(Finding& finding, const std::vector<Finding>& earlierForms, ReproSetting setting) override;

 private:
  size_t jobsFor(const Trial& trial) const;
  bool batches(const Trial& trial) const;

  SupervisedTarget first_;
  std::list<SupervisedTarget> others_;
  size_t jobs_;
  std::chrono::steady_clock::time_point refreshedAt_ = std::chrono::steady_clock::now();
  Environment environment_;
  std::optional<bool> isPatched_;
  std::string collectedEnvironment_;
};

// One executor for each target that a command needs. Only those used last keep their processes.
class Workers {
 public:
  explicit Workers(size_t jobs = 1) : jobs_(jobs) {}

  WorkerExecutor& of(const TargetSpec& spec);
  ExecutorFor executors() { return std::bind_front(&Workers::of, this); }
  // A backend may need a file that the sandbox keeps from it.
  bool loadsInSandbox(TargetSpec spec);
  double takeCpuSeconds();

 private:
  size_t jobs_;
  std::list<WorkerExecutor> executors_;
  std::set<std::string> failedInSandbox_;
};

}  // namespace tensift
