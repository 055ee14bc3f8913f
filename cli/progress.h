#pragma once

#include "cli/output.h"
#include "cli/status_line.h"
#include "triage/triage.h"

namespace tensift {

// Shows on stderr how one failure goes through triage, and keeps what is told at the end.
class TriageProgress {
 public:
  TriageListener listener();
  void show(const std::string& activity) { status_->show({activity}); }
  // Into its bisection.
  void tryReleases(Finding& bug, const std::vector<std::string>& releases);
  // Before anything goes to stdout.
  void finish() { status_.reset(); }

  // Of the first reduction, which is the one that was asked for.
  Document costJson() const;

 private:
  std::optional<StatusLine> status_{std::in_place};
  std::optional<ReductionCost> cost_;
};

}  // namespace tensift
