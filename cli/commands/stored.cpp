// list, show, report and mark: the commands that need nothing but the store.

#include "cli/commands/stored.h"

#include <fmt/format.h>

#include "cli/choose.h"
#include "cli/commands/commands.h"
#include "cli/output.h"
#include "reports/dashboard/dashboard.h"
#include "reports/markdown/bug_files.h"
#include "reports/markdown/markdown.h"
#include "reports/nightly.h"
#include "reports/repro/repro.h"
#include "store/bug_status.h"
#include "store/priority.h"
#include "support/clock.h"
#include "support/error.h"
#include "targets/target_kind.h"

namespace tensift {
namespace {

// A power cut can leave a file empty.
bool isMissing(const fs::path& file) { return !fs::exists(file) || fs::is_empty(file); }

Bug storedBug(const Workdir& workdir, const std::string& id) {
  const Store store(withStore(workdir));
  Bug bug = store.findById(id);
  const BugFiles files = workdir.bug(bug.id);
  const bool lacksFiles =
      (bug.program.script() == nullptr && isMissing(files.graph)) || isMissing(files.repro) || isMissing(files.report);
  if (lacksFiles && canWrite(workdir.root())) {
    adoptBugFolders(store);
    writeBugFiles(store, bug.id);
  }
  return bug;
}

bool isChosen(const TargetSpec& own, const Options& options) {
  const auto fits = [](const std::string& wanted, const std::string& value) {
    return wanted.empty() || wanted == value;
  };
  const bool ranOnAll = own.backend().empty() && std::ranges::count(own.kind().backends, options.backend) > 0;
  const std::vector<std::string> targets = targetsNamed(options);
  return (targets.empty() || std::ranges::count(targets, own.name) > 0) && fits(options.device, own.settings.device) &&
         (ranOnAll || fits(options.backend, own.backend()));
}

std::vector<Bug> entriesChosen(std::vector<Bug> bugs, const Options& options) {
  std::erase_if(bugs, [&](const Bug& bug) {
    const bool hasGenerator = options.generators.empty() ||
                              (bug.provenance && std::ranges::count(options.generators, bug.provenance->generator) > 0);
    const bool hasPriority =
        options.priorities.empty() || std::ranges::count(options.priorities, nameOf(rankingOf(bug).priority)) > 0;
    return !isChosen(bug.target, options) || !hasGenerator || !hasPriority;
  });
  std::set<std::string> ids;
  for (const Bug& bug : bugs) ids.insert(bug.id);
  std::erase_if(bugs, [&](const Bug& bug) { return ids.contains(bug.listedUnder); });
  return bugs;
}

std::vector<Bug> bugsToTest(const Store& store, const std::string& id) {
  if (!id.empty()) return {store.findById(id)};
  std::vector<Bug> bugs = store.bugs();
  std::erase_if(bugs,
                [](const Bug& bug) { return bug.mark.dismisses() || (!bug.reduced && !bug.listedUnder.empty()); });
  return bugs;
}

fs::path writeTests(std::vector<Bug> bugs, const Options& options) {
  if (!options.inPyTorchStyle) return writePytest(bugs, fs::absolute(options.pytest));
  const size_t unfit = std::erase_if(bugs, std::not_fn(fitsPyTorchSuite));
  constexpr std::string_view kRule = "such a test needs a graph that fails in PyTorch, with no data file and no hang";
  if (bugs.empty()) throw InputError(fmt::format("--pytorch-style: {}", kRule));
  if (unfit > 0) fmt::print(stderr, "Leaving out {}: {}.\n", countOf(unfit, "bug"), kRule);
  return writePyTorchSuite(bugs, fs::absolute(options.pytest));
}

void writeFolders(const Options& options) {
  if (!options.html.empty() && !options.operand.empty()) throw InputError("--html writes all bugs, so it takes no id");
  const Store store(withStore(Workdir(options.workdir)));
  Document written = Document::object();
  if (!options.html.empty()) {
    writeDashboard(store, options.html);
    written["html"] = fs::absolute(options.html) / "index.html";
  }
  if (!options.pytest.empty()) written["pytest"] = writeTests(bugsToTest(store, options.operand), options);
  if (options.json) return printJson(written);
  for (const Document& file : written) fmt::print("Wrote {}\n", file.get<std::string>());
}

// The one at the end of a chain of duplicates.
Bug originalOf(const Store& store, const Bug& bug, const std::string& id) {
  std::set<std::string> seen{bug.id};
  for (Bug other = store.findById(id);; other = store.findById(other.mark.reference)) {
    if (!seen.insert(other.id).second) throw InputError(fmt::format("{} would be a duplicate of itself", other.id));
    if (other.mark.status != kDuplicate) return other;
  }
}

}  // namespace

bool hasStore(const Workdir& workdir) {
  if (fs::exists(workdir.root()) && !fs::is_directory(workdir.root())) {
    throw InputError(fmt::format("{} is a file, not a work folder", workdir.root().string()));
  }
  if (!fs::exists(workdir.store())) refuseLostStore(workdir);
  return fs::exists(workdir.store());
}

Workdir withStore(const Workdir& workdir) {
  if (hasStore(workdir)) return workdir;
  throw InputError(fmt::format("{} holds no bugs; is --workdir right?", workdir.root().string()));
}

Store openForWriting(const Workdir& workdir) {
  Store store(workdir, Access::Write);
  adoptBugFolders(store);
  return store;
}

Bug saveBisection(Store& store, const Bug& bug) {
  store.change(bug.id, [&](Case& stored) { stored.bisection = bug.bisection; });
  return writeBugFiles(store, bug.id);
}

int listCommand(const Options& options) {
  const Workdir workdir(options.workdir);
  targetsNamed(options);
  const std::vector<Bug> all = hasStore(workdir) ? Store(workdir).bugs(Store::Detail::Light) : std::vector<Bug>();
  if (all.empty()) refuseLostStore(workdir);
  const std::vector<Bug> bugs = entriesChosen(all, options);
  if (options.json) {
    printJson(bugsJson(bugs, workdir));
  } else if (bugs.empty() && !all.empty()) {
    fmt::print("None of the bugs in {} is of{}.\n", workdir.root().string(),
               targetArguments(options) + (options.priorities.empty() ? "" : " that priority"));
  } else if (bugs.empty()) {
    fmt::print("No bugs in {}.\n", workdir.root().string());
    printNextSteps({{commandLine("fuzz --time 2m", workdir), "look for some"}});
  } else {
    printBugTable(bugs, workdir);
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
  if (options.inPyTorchStyle && options.pytest.empty()) throw InputError("--pytorch-style needs --pytest DIR");
  if (!options.html.empty() || !options.pytest.empty()) {
    writeFolders(options);
    return kDone;
  }
  if (options.operand.empty()) throw InputError("report takes an ID, --html DIR or --pytest DIR");
  const Workdir workdir(options.workdir);
  const Bug bug = storedBug(workdir, options.operand);
  const std::string report = markdownReport(bug, ownWordsOn(bug, workdir));
  if (options.json) {
    Document json = bugJson(bug, workdir);
    json["markdown"] = report;
    printJson(json);
  } else {
    fmt::print("{}", report);
  }
  return kDone;
}

int markCommand(const Options& options) {
  if (options.marks.size() != 1)
    throw InputError("mark takes one of --reported URL, --ignored, --duplicate-of ID and --clear");
  const Workdir workdir(options.workdir);
  Store store(withStore(workdir), Access::Write);
  const auto& [status, reference] = options.marks.front();
  // All are looked up first, so that a wrong id marks none.
  std::vector<std::pair<Bug, std::string>> marks;
  for (const std::string& id : options.operands) {
    const Bug bug = store.findById(id);
    marks.emplace_back(bug, status == kDuplicate ? originalOf(store, bug, reference).id : reference);
  }
  std::vector<Bug> bugs;
  for (const auto& [bug, referred] : marks) {
    const Mark mark{microsecondsNow(), std::string(status), referred};
    store.change(bug.id, [&](Case& stored) { stored.mark = mark; });
    bugs.push_back(storedBug(workdir, bug.id));
    if (!options.json) fmt::print("{}: {}\n", bug.id, spelledStatus(bugs.back()));
  }
  if (options.json) printJson(bugs.size() == 1 ? bugJson(bugs.front(), workdir) : bugsJson(bugs, workdir));
  return kDone;
}

}  // namespace tensift
