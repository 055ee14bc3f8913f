#pragma once

#include <functional>
#include <span>

#include "capture/capture.h"
#include "outcome/intervention.h"
#include "store/case.h"

namespace tensift {

using Interventions = std::vector<Intervention>;

// One run of one program.
struct Trial {
  Program program;
  Interventions with{};
  // With a failure to seek, only what can show that failure need be done.
  ScriptLimits limits{};
  // The judge gets only a few reruns of eager, and so may take noise for a bug.
  bool isHasty = false;
  Shortcut shortcut = Shortcut::None;
};

// All that triage asks of a compiler.
class Executor {
 public:
  virtual ~Executor() = default;

  virtual const TargetSpec& spec() const = 0;
  virtual Environment environment() = 0;
  // The trials differ only in their programs. What the target refuses to take is `invalid`.
  virtual std::vector<Capture> run(std::span<const Trial> trials) = 0;
  Capture runOne(const Trial& trial) { return run({&trial, 1}).front(); }
  virtual Trace trace(const Graph& graph, bool withFloats) = 0;
  // How many such trials cost little more together than one does.
  virtual size_t widthFor(const Trial& /*trial*/) { return 1; }
  // The next trial meets nothing that earlier ones have left behind.
  virtual void refresh() {}
  // Whether its files are no longer those that were installed.
  virtual bool isPatched() { return false; }
  // In Python. Empty if the compiler has no such option.
  virtual std::string defaultOf(const std::string& /*option*/) { return ""; }
  // Fills in the repro and the environment of a report. The finding's earlier forms come largest first.
  virtual void prepareReport(Finding& /*finding*/, const std::vector<Finding>& /*earlierForms*/,
                             ReproSetting /*setting*/) {}
};

using ExecutorFor = std::function<Executor&(const TargetSpec&)>;

}  // namespace tensift
