// Keeps one worker alive under libFuzzer. It waits while a finding of its own is triaged.

#include "fuzz/campaign/fuzz_loop.h"
#include "fuzz/campaign/job.h"
#include "fuzz/generators/names.h"
#include "graph/text/text.h"
#include "outcome/json.h"
#include "targets/worker_process.h"

namespace tensift {
namespace {

class InProcessJob : public Job {
 public:
  using Job::Job;

 private:
  void fuzz() override {
    setActivity("starting");
    const uint64_t before = executed_;
    const fs::path corpus = store_.workdir().corpus(plan_.target.name);
    // A revived worker still knows its coverage.
    const bool replays = replaysCorpus_ && !revived_;
    const FuzzOrders orders{
        .corpus = corpus,
        .seed = random_.bits(),
        .runs = runsLeft(),
        .runsSeeds = runsSeeds(),
        .replaysCorpus = replays,
        .distilsCorpus = replays && plan_.resumes && keptPrograms(corpus).size() > campaign_.corpusCap / 2,
        .sharesCorpus = plan_.hasSiblings,
        .isGuided = campaign_.isGuided,
        .isRepeatable = isRepeatable(),
        .generators = campaign_.generators,
        .filter = campaign_.filter,
        .backoff = backoff_};
    auto worker = revived_ ? std::move(revived_) : std::make_unique<WorkerProcess>(plan_.target);
    worker->send({{"do", "fuzz"}, {"orders", orders}});
    // A worker that has done its runs says so itself.
    while (hasTurn() || (runsLeft() == 0 && secondsLeft() > 0)) {
      const std::optional<WorkerProcess::Event> event = worker->poll(plan_.target.timeoutSeconds);
      collectCounts(worker->status());
      if (!event) continue;
      if (const auto* ending = std::get_if<Outcome>(&*event)) {
        // If the stored corpus is what kills it, replaying that again would get nowhere.
        replaysCorpus_ &= executed_ > before;
        return buryWorker(std::move(worker), *ending);
      }
      const Json& message = std::get<Json>(*event);
      if (message.contains("done")) return;
      collectNews(message);
      if (!message.contains("finding")) continue;
      worker->send({{"is_new", submit(message.at("graph"), message["finding"], worker->status().generator())}});
    }
  }

  void collectNews(const Json& news) {
    score([&](TargetProgress& target) {
      for (const auto& [reason, programs] : news.value("unsupported", std::map<std::string, uint64_t>()))
        target.unsupported[reason] += programs;
      for (const Json& point : news.value("coverage", Json()))
        board_.coverage[plan_.column].insert(point.get<uint32_t>());
      for (const Json& name : news.value("operators", Json())) board_.operators.insert(name.get<std::string>());
    });
  }

  void collectCounts(WorkerStatus& status) {
    count(status.takeCounts());
    for (size_t generator = 0; generator <= seedsNumber(); ++generator) credit(generator, status.takeTally(generator));
  }

  // Whether it is a new bug.
  bool submit(const std::string& text, const Outcome& outcome, size_t generator) {
    const auto isNew = std::make_shared<bool>(false);
    triage_.submit(findingOf(parseGraph(text), outcome, generator), [isNew](const Bug&) { *isNew = true; });
    workOnBacklog();
    return *isNew;
  }

  void buryWorker(std::unique_ptr<WorkerProcess> worker, const Outcome& ending) {
    const std::string program = worker->status().program();
    if (ending.stage().empty() || program.empty()) failWorker(ending);
    worker->status().count(ending.verdict);
    collectCounts(worker->status());
    const size_t generator = worker->status().generator();
    if (worker->isRevived()) revived_ = std::move(worker);
    worker.reset();
    if (ending.stage() == kEagerStage) backoff_.note(parseGraph(program));
    if (ending.isBug()) submit(program, ending, generator);
  }

  std::unique_ptr<WorkerProcess> revived_;
  bool replaysCorpus_ = true;
  EagerCrashBackoff backoff_;
};

}  // namespace

std::unique_ptr<Job> makeInProcessJob(const CampaignPlan& campaign, JobPlan plan, const Workdir& workdir,
                                      Scoreboard& board, Job::Clock::time_point start) {
  return std::make_unique<InProcessJob>(campaign, std::move(plan), workdir, board, start);
}

}  // namespace tensift
