#include <fmt/format.h>

#include "cli/commands/commands.h"
#include "cli/commands/stored.h"
#include "cli/output.h"
#include "reports/markdown/bug_files.h"
#include "store/exchange.h"
#include "store/programs.h"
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

std::vector<Store::Absorbed> takeInStore(Store& store, const Workdir& source) {
  if (!hasStore(source) || fs::equivalent(source.store(), store.workdir().store())) return {};
  const Store other(source, Access::Source);
  for (const CampaignRecord& campaign : other.campaigns()) store.save(campaign);
  store.absorbPending(other);
  for (const std::string_view target : targetNames()) {
    for (const fs::path& file : finishedFilesIn(source.corpus(target)))
      copyProgram(file, store.workdir().corpus(target));
  }
  const std::vector<Bug> bugs = other.bugs();
  std::vector<Store::Absorbed> absorbed = store.absorb(bugs);
  for (size_t i = 0; i < bugs.size(); ++i)
    copyUsersWork(source.bug(bugs[i].id()).folder, bugs[i], store.workdir().bug(absorbed[i].bug.id()).folder);
  return absorbed;
}

std::vector<Store::Absorbed> takeInTasks(Store& store, const Workdir& source) {
  return Exchange(Exchange::isAt(source.root()) ? source.root() : source.exchange()).fetch(store, true);
}

}  // namespace

int mergeCommand(const Options& options) {
  const std::vector<Workdir> sources(options.operands.begin(), options.operands.end());
  std::ranges::for_each(sources, checkSource);
  Store store = openForWriting(Workdir(options.workdir));
  const Workdir& workdir = store.workdir();
  const int64_t before = store.bugCount();
  std::set<std::string> changed;
  for (const Workdir& source : sources) {
    for (const auto takeIn : {takeInStore, takeInTasks}) {
      for (const auto& [bug, hasChanged] : takeIn(store, source)) {
        // Also of those that have not changed, since a merge may have been interrupted before it came to their files.
        writeBugFiles(workdir, bug);
        if (hasChanged) changed.insert(bug.signature);
      }
    }
  }
  for (const std::string_view target : targetNames())
    trimCorpus(workdir.corpus(target), options.corpusCap.value_or(SIZE_MAX));

  const int64_t added = store.bugCount() - before;
  const int64_t updated = std::ssize(changed) - added;
  if (options.json) {
    printJson({{"added", added}, {"updated", updated}, {"bugs", bugsJson(store.entries(), workdir)}});
  } else {
    fmt::print("{} in {}: {} added, {} updated.\n", countOf(before + added, "bug"), workdir.root().string(), added,
               updated);
    printNextSteps({{commandLine("list", workdir), ""}, {commandLine("serve", workdir), ""}});
  }
  return kDone;
}

}  // namespace tensift
