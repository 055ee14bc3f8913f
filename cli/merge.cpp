#include <fmt/format.h>

#include "cli/commands.h"
#include "cli/output.h"
#include "cli/stored.h"
#include "corpus/exchange.h"
#include "corpus/programs.h"
#include "reports/reports.h"
#include "support/error.h"

namespace tensift {
namespace {

void checkSource(const Workdir& source) {
  if (hasStore(source)) {
    const Store checked(source, Store::Check::Whole);
  } else if (!Exchange::isAt(source.root()) && !Exchange::isAt(source.exchange())) {
    throw InputError(fmt::format("{} holds neither a store nor the findings of tasks", source.root().string()));
  }
}

// Both give the bugs that are new or have changed.
std::vector<Bug> takeInStore(Store& store, const Workdir& source) {
  if (!hasStore(source) || fs::equivalent(source.store(), store.workdir().store())) return {};
  const Store other(source);
  for (const CampaignRecord& campaign : other.campaigns()) store.save(campaign);
  store.absorbPending(other);
  for (const std::string_view target : {kBuiltinTarget, kTorchTarget}) {
    for (const fs::path& file : finishedFilesIn(source.corpus(target)))
      copyProgram(file, store.workdir().corpus(target));
  }
  return store.absorb(other.bugs());
}

std::vector<Bug> takeInTasks(Store& store, const Workdir& source) {
  return Exchange(Exchange::isAt(source.root()) ? source.root() : source.exchange()).fetch(store, true);
}

}  // namespace

int mergeCommand(const Options& options) {
  const std::vector<Workdir> sources(options.operands.begin(), options.operands.end());
  std::ranges::for_each(sources, checkSource);
  Store store(Workdir(options.workdir), Store::Check::Whole);
  const Workdir& workdir = store.workdir();
  const int64_t before = store.bugCount();
  std::set<std::string> changed;
  for (const Workdir& source : sources) {
    for (const auto takeIn : {takeInStore, takeInTasks}) {
      for (const Bug& bug : takeIn(store, source)) {
        writeBugFiles(workdir, bug);
        changed.insert(bug.signature);
      }
    }
  }
  for (const std::string_view target : {kBuiltinTarget, kTorchTarget})
    trimCorpus(workdir.corpus(target), options.corpusCap.value_or(kDefaultCorpusCap));

  const int64_t added = store.bugCount() - before;
  const int64_t updated = std::ssize(changed) - added;
  if (options.json) {
    printJson({{"added", added}, {"updated", updated}, {"bugs", bugsJson(store.bugs(Store::Detail::Light), workdir)}});
  } else {
    fmt::print("{} in {}: {} added, {} updated.\n", countOf(before + added, "bug"), workdir.root().string(), added,
               updated);
    printNextSteps({{commandLine("list", workdir), ""}, {commandLine("serve", workdir), ""}});
  }
  return kDone;
}

}  // namespace tensift
