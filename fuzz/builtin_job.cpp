// Keeps one worker alive under libFuzzer. It waits while a finding of its own is triaged.

#include "fuzz/fuzz_loop.h"
#include "fuzz/job.h"
#include "graph/text.h"
#include "outcome/json.h"
#include "targets/worker.h"

namespace tensift {
namespace {

class BuiltinJob : public Job {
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
        .aim = campaign_.aim,
        .deaths = deaths_};
    auto worker = revived_ ? std::move(revived_) : std::make_unique<Worker>(plan_.target);
    worker->send({{"do", "fuzz"}, {"orders", orders}});
    while (secondsLeft() > 0) {
      const std::optional<Worker::Event> event = worker->poll(plan_.target.timeoutSeconds);
      count(worker->beacon().takeCounts());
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
      submit(message.at("graph"), message["finding"]);
      worker->send({{"go", true}});
    }
  }

  void collectNews(const Json& news) {
    score([&](TargetProgress&) {
      for (const Json& point : news.value("coverage", Json()))
        board_.coverage[plan_.column].insert(point.get<uint32_t>());
      for (const Json& name : news.value("operators", Json())) board_.operators.insert(name.get<std::string>());
    });
  }

  void submit(const std::string& text, const Outcome& outcome) {
    triage_.submit(parseGraph(text), outcome);
    setActivity("");
  }

  void buryWorker(std::unique_ptr<Worker> worker, const Outcome& ending) {
    const std::string program = worker->beacon().program();
    if (ending.stage().empty() || program.empty()) failWorker(ending);
    worker->beacon().count(ending.verdict);
    count(worker->beacon().takeCounts());
    if (worker->isRevived()) revived_ = std::move(worker);
    worker.reset();
    if (ending.stage() == kEagerStage) deaths_.note(parseGraph(program));
    if (ending.isBug()) submit(program, ending);
  }

  std::unique_ptr<Worker> revived_;
  bool replaysCorpus_ = true;
  Deaths deaths_;
};

}  // namespace

std::unique_ptr<Job> makeBuiltinJob(const CampaignPlan& campaign, JobPlan plan, const Workdir& workdir,
                                    Scoreboard& board, Job::Clock::time_point start) {
  return std::make_unique<BuiltinJob>(campaign, std::move(plan), workdir, board, start);
}

}  // namespace tensift
