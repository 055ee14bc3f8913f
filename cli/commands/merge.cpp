#include <fmt/format.h>

#include "cli/commands/commands.h"
#include "cli/commands/stored.h"
#include "cli/output.h"
#include "reports/markdown/bug_files.h"
#include "store/exchange.h"
#include "store/programs.h"
#include "store/tried.h"
#include "support/error.h"
#include "targets/target_kind.h"

namespace tensift {
namespace {

void checkSource(const Workdir& source) {
  if (hasStore(source)) {
    if (Store(source, Access::Source).bugCount() == 0) refuseLostStore(source);
  } else if (!Exchange::isAt(source.root()) && !Exchange::isAt(source.exchange())) {
    throw InputError(fmt::format("{} holds neither a store nor the findings of tasks", source.root().string()));
  }
}

std::vector<Absorbed> takeInStore(Store& store, const Workdir& source) {
  if (!hasStore(source) || fs::equivalent(source.store(), store.workdir().store())) return {};
  const Store other(source, Access::Source);
  for (const CampaignRecord& campaign : other.campaigns()) store.save(campaign);
  for (const std::string_view target : targetNames()) {
    for (const fs::path& file : finishedFilesIn(source.corpus(target)))
      copyProgram(file, store.workdir().corpus(target));
    mergeTried(source.tried(target), store.workdir().tried(target));
  }
  std::vector<Absorbed> absorbed = absorb(store, other.cases());
  std::map<std::string, std::string> idsHere;
  for (const Absorbed& one : absorbed) idsHere[one.givenId] = one.id;
  for (const Bug& bug : other.bugs()) {
    if (idsHere.contains(bug.id))
      copyUsersWork(source.bug(bug.id).folder, bug, store.workdir().bug(idsHere[bug.id]).folder);
  }
  return absorbed;
}

std::vector<Absorbed> takeInTasks(Store& store, const Workdir& source) {
  return Exchange(Exchange::isAt(source.root()) ? source.root() : source.exchange()).fetch(store, true);
}

}  // namespace

int mergeCommand(const Options& options) {
  const std::vector<Workdir> sources(options.operands.begin(), options.operands.end());
  std::ranges::for_each(sources, checkSource);
  Store store = openForWriting(Workdir(options.workdir));
  const Workdir& workdir = store.workdir();
  const int64_t before = std::ssize(store.entries());
  std::set<std::string> changed;
  for (const Workdir& source : sources) {
    for (const auto takeIn : {takeInStore, takeInTasks}) {
      // Also of those that have not changed, since a merge may have been interrupted before it came to their files.
      changed.merge(writeFilesOf(store, takeIn(store, source)));
    }
  }
  for (const std::string_view target : targetNames())
    trimCorpus(workdir.corpus(target), options.corpusCap.value_or(SIZE_MAX));

  const std::vector<Bug> entries = store.entries();
  const int64_t added = std::ssize(entries) - before;
  const int64_t updated =
      std::ranges::count_if(entries, [&](const Bug& bug) { return changed.contains(bug.id); }) - added;
  if (options.json) {
    printJson({{"added", added}, {"updated", updated}, {"bugs", bugsJson(entries, workdir)}});
  } else {
    fmt::print("{} in {}: {} added, {} updated.\n", countOf(before + added, "bug"), workdir.root().string(), added,
               updated);
    printNextSteps({{commandLine("list", workdir), ""}, {commandLine("serve", workdir), ""}});
  }
  return kDone;
}

}  // namespace tensift
