#pragma once

#include <chrono>

#include "cli/options.h"
#include "store/bug_status.h"
#include "store/store.h"

namespace tensift {

// What a command adds to a store from now on, for --fail-on-new and --junit, and the time that it takes.
class News {
 public:
  explicit News(const Store& store);

  // The bugs that are new, or have come back.
  size_t count() const { return sinceStart().size(); }
  double seconds() const;
  // With those of the processes that have ended.
  double cpuSeconds() const;
  // Writes the JUnit file, and gives the exit status.
  int conclude(std::string_view command, const Options& options) const;

 private:
  using Ids = std::set<std::pair<std::string, BugStatus>>;

  Ids all() const;
  Ids sinceStart() const;

  const Store& store_;
  Ids earlier_;
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  double cpuBefore_;
};

}  // namespace tensift
