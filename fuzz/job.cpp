#include "fuzz/job.h"

#include "fuzz/fuzz_loop.h"
#include "graph/catalogue.h"
#include "graph/text.h"
#include "outcome/json.h"
#include "support/interrupt.h"
#include "support/random.h"
#include "targets/worker.h"
#include "triage/triage.h"

namespace tensift {
namespace {

// A set-up that has worked may fail this often in a row, as when someone kills a worker while it starts.
constexpr int kMaxFailedStarts = 3;

class Job {
 public:
  Job(const JobPlan& plan, const Workdir& workdir, Scoreboard& board, const std::atomic<bool>& timeIsUp)
      : plan_(plan),
        board_(board),
        timeIsUp_(timeIsUp),
        store_(workdir),
        target_(plan.target),
        triage_(store_, target_, listener()),
        random_(plan.seed),
        // Running the torch corpus again would take a second or two for each program.
        orders_{workdir.corpus(plan.target.name),
                0,
                0,
                plan.runsSeeds,
                !plan.target.isTorch(),
                plan.hasSiblings,
                plan.target.isTorch() && plan.target.settings.backend == CompileSettings().backend,
                plan.isGuided} {}

  void run() {
    if (plan_.rank == 0) triage_.resume();
    for (int failedStarts = 0; !timeIsUp_ && executed_ < plan_.runs;) {
      const uint64_t before = executed_;
      try {
        superviseWorker();
      } catch (const SetupError&) {
        failedStarts = executed_ > before ? 1 : failedStarts + 1;
        if (executed_ == 0 || failedStarts > kMaxFailedStarts) throw;
      }
    }
  }

 private:
  template <typename Change>
  void score(const Change& change) {
    const std::scoped_lock guard(board_.lock);
    change(board_.progress.targets[plan_.column]);
  }

  TriageListener listener() {
    return {[this](const std::string& activity) { setActivity(activity); },
            [this](const Bug& bug) { score([&](TargetProgress&) { board_.progress.newBugs.push_back(bug); }); },
            [this] { score([](TargetProgress& target) { ++target.unrepeatable; }); }};
  }

  void setActivity(const std::string& activity) {
    score([&](TargetProgress& target) { target.activities[plan_.rank] = activity; });
  }

  void collectCounts(Beacon& beacon) {
    const VerdictCounts counts = beacon.takeCounts();
    const uint64_t count = std::reduce(counts.begin(), counts.end());
    if (count == 0) return;
    executed_ += count;
    score([&](TargetProgress& target) {
      std::ranges::transform(target.verdicts, counts, target.verdicts.begin(), std::plus<>());
      target.activities.erase(plan_.rank);
    });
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
    score([&](TargetProgress& target) { target.activities.erase(plan_.rank); });
  }

  void superviseWorker() {
    setActivity("starting");
    orders_.seed = random_.bits();
    orders_.runs = plan_.runs - executed_;
    const uint64_t before = executed_;
    // A revived worker still knows its coverage.
    FuzzOrders orders = orders_;
    orders.replaysCorpus &= !revived_;
    auto worker = revived_ ? std::move(revived_) : std::make_unique<Worker>(plan_.target);
    worker->send({{"do", "fuzz"}, {"orders", orders}});
    orders_.runsSeeds = false;
    while (!timeIsUp_) {
      const std::optional<Worker::Event> event = worker->poll(plan_.target.timeoutSeconds);
      collectCounts(worker->beacon());
      if (!event) continue;
      if (const auto* ending = std::get_if<Outcome>(&*event)) {
        // If the stored corpus is what kills it, replaying that again would get nowhere.
        orders_.replaysCorpus &= executed_ > before;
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

  void buryWorker(std::unique_ptr<Worker> worker, const Outcome& ending) {
    const std::string program = worker->beacon().program();
    if (ending.stage().empty() || program.empty()) failWorker(ending);
    worker->beacon().count(ending.verdict);
    collectCounts(worker->beacon());
    if (worker->isRevived()) revived_ = std::move(worker);
    worker.reset();
    if (ending.stage() == kEagerStage) noteDeathIn(parseGraph(program));
    if (ending.isBug()) submit(program, ending);
  }

  // Eager mostly dies while a program is built, and then of its last operator.
  void noteDeathIn(const Graph& program) {
    const Operator* last = program.nodes.empty() ? nullptr : findOperator(program.nodes.back().op);
    if (last != nullptr) ++orders_.deaths[std::string(last->name)];
  }

  const JobPlan& plan_;
  Scoreboard& board_;
  const std::atomic<bool>& timeIsUp_;
  Store store_;
  SupervisedTarget target_;
  Triage triage_;
  Random random_;
  FuzzOrders orders_;
  std::unique_ptr<Worker> revived_;
  uint64_t executed_ = 0;
};

}  // namespace

void runJob(const JobPlan& plan, const Workdir& workdir, Scoreboard& board, const std::atomic<bool>& timeIsUp) {
  try {
    Job(plan, workdir, board, timeIsUp).run();
  } catch (const Interrupted&) {
    return;
  } catch (...) {
    requestInterrupt();
    throw;
  }
}

}  // namespace tensift
