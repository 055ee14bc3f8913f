// list, show and report: the commands that only read the store.

#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/output.h"
#include "corpus/store.h"
#include "reports/reports.h"
#include "support/error.h"

namespace tensift {
namespace {

// Looking must not create a work folder.
bool hasStore(const Workdir& workdir) {
  if (fs::exists(workdir.root()) && !fs::is_directory(workdir.root())) {
    throw InputError(fmt::format("{} is a file, not a work folder", workdir.root().string()));
  }
  return fs::exists(workdir.store());
}

Bug storedBug(const Workdir& workdir, const std::string& id) {
  if (!hasStore(workdir))
    throw InputError(fmt::format("{} holds no bugs; is --workdir right?", workdir.root().string()));
  Bug bug = Store(workdir).findById(id);
  const BugFiles files = workdir.bug(bug.id());
  if ((!bug.script && !fs::exists(files.graph)) || !fs::exists(files.repro) || !fs::exists(files.report))
    writeBugFiles(workdir, bug);
  return bug;
}

}  // namespace

int listCommand(const Options& options) {
  const Workdir workdir(options.workdir);
  const std::vector<Bug> bugs = hasStore(workdir) ? Store(workdir).bugs() : std::vector<Bug>();
  if (options.json) {
    printJson(bugsJson(bugs, workdir));
  } else if (bugs.empty()) {
    fmt::print("No bugs in {}.\n", workdir.root().string());
    printNextSteps({{commandLine("fuzz --time 2m", workdir), "look for some"}});
  } else {
    printBugTable(bugs);
  }
  return kDone;
}

int showCommand(const Options& options) {
  const Workdir workdir(options.workdir);
  const Bug bug = storedBug(workdir, options.operand);
  if (options.json) {
    printJson(bugJson(bug, workdir));
  } else {
    printBug(bug, workdir);
  }
  return kDone;
}

int reportCommand(const Options& options) {
  const Workdir workdir(options.workdir);
  const Bug bug = storedBug(workdir, options.operand);
  if (options.json) {
    Document json = bugJson(bug, workdir);
    json["markdown"] = markdownReport(bug);
    printJson(json);
  } else {
    fmt::print("{}", markdownReport(bug));
  }
  return kDone;
}

}  // namespace tensift
