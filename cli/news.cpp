#include "cli/news.h"

#include <sys/resource.h>

#include "cli/commands/commands.h"
#include "reports/nightly.h"

namespace tensift {
namespace {

double cpuSecondsSoFar() {
  double seconds = 0;
  for (const int who : {RUSAGE_SELF, RUSAGE_CHILDREN}) {
    rusage usage{};
    getrusage(who, &usage);
    for (const timeval& time : {usage.ru_utime, usage.ru_stime}) seconds += time.tv_sec + (time.tv_usec / 1e6);
  }
  return seconds;
}

}  // namespace

// The build and an installation are children too.
News::News(const Store& store) : store_(store), earlier_(all()), cpuBefore_(cpuSecondsSoFar()) {}

double News::seconds() const {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
}

double News::cpuSeconds() const { return cpuSecondsSoFar() - cpuBefore_; }

News::Ids News::all() const {
  Ids news;
  for (const Bug& bug : store_.bugs(Store::Detail::Light)) {
    if (isNews(bug)) news.emplace(bug.id, statusOf(bug));
  }
  return news;
}

News::Ids News::sinceStart() const {
  Ids news = all();
  std::erase_if(news, [&](const auto& one) { return earlier_.contains(one); });
  return news;
}

int News::conclude(std::string_view command, const Options& options) const {
  using enum JunitCase::Result;
  const Ids news = sinceStart();
  const std::vector<Bug> bugs = options.junit.empty() ? std::vector<Bug>() : store_.entries(Store::Detail::Full);
  std::vector<JunitCase> cases;
  for (const Bug& bug : bugs) {
    const BugStatus status = statusOf(bug);
    if (news.contains({bug.id, status})) {
      cases.push_back({bug, Failed, nameOf(status)});
    } else {
      cases.push_back(
          {bug, status == BugStatus::Fixed ? Passed : Skipped, isNews(bug) ? "found earlier" : nameOf(status)});
    }
  }
  if (!options.junit.empty()) writeFile(options.junit, junitReport(command, cases, seconds()));
  return options.failOnNew && !news.empty() ? kSawBug : kDone;
}

}  // namespace tensift
