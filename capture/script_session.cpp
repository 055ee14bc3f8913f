#include "capture/script_session.h"

#include <fmt/ranges.h>

#include <csignal>
#include <set>

#include "capture/portable_graphs.h"
#include "graph/text.h"
#include "outcome/json.h"
#include "support/text.h"

namespace tensift {
namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t kCallsInSequence = 4;
constexpr size_t kMaxSlipNotes = 8;
// Importing PyTorch and compiling for the first time.
constexpr double kColdStartSeconds = 120;
const std::set<int> kFaultSignals{SIGSEGV, SIGABRT, SIGBUS, SIGFPE, SIGILL};

void linkEntries(const fs::path& from, const fs::path& to) {
  std::error_code ignored;
  for (const fs::directory_entry& entry : fs::directory_iterator(from, ignored)) {
    fs::create_symlink(entry, to / entry.path().filename(), ignored);
  }
}

// In a sandbox the script gets a folder of links, so that it finds its data and can still write files of its own.
fs::path workingDirectory(const TargetSpec& spec, const Script& script, const fs::path& folder) {
  const bool exists = fs::is_directory(script.directory);
  if (exists && !spec.isSandboxed) return script.directory;
  fs::path directory = folder / "directory";
  fs::create_directories(directory);
  linkEntries(script.directory, directory);
  return directory;
}

int gravityOf(const Outcome& outcome) {
  using enum Verdict;
  constexpr std::array kHarmless{Invalid, Ok, Unsupported, Inconclusive};
  return outcome.isBug() ? 10 - outcome.rank() : std::ranges::find(kHarmless, outcome.verdict) - kHarmless.begin();
}

class Session {
 public:
  Session(TorchInterpreter& python, Beacon& beacon, const Json& request)
      : python_(python), beacon_(beacon), request_(request), script_(request.at("script")) {}

  Json watch() {
    python_.warmUp();
    const fs::path& folder = python_.newProgramFolder();
    writeFile(folder / "script.py", script_.source);
    orders_ = {{"script", folder / "script.py"},
               {"origin", script_.origin},
               {"modules", fs::path(script_.origin).parent_path()},
               {"directory", workingDirectory(python_.spec(), script_, folder)},
               {"arguments", script_.arguments},
               {"folder", folder},
               {"log", folder / "script.log"},
               {"backend_name", python_.spec().settings.backend},
               {"probe", request_.at("probe")},
               {"compiles", true},
               {"backward", false}};
    runOnce();
    if (!callsWithBackward_.empty() && !isSettled()) {
      orders_["backward"] = true;
      runOnce();
    }
    // Compiled code that writes out of bounds is noticed later.
    if (lateDeath_ && !isSettled() && !diesWithoutCompiler()) weigh(calls_.back().judgeAgainst(*lateDeath_));
    if (!outcome_) outcome_ = verdictWithoutCalls();
    outcome_->steps = steps_;
    for (const auto& [line, cause] : slips_) {
      if (notes_.size() < kMaxSlipNotes)
        notes_.push_back(fmt::format("went on past line {}, which raised {}", line, cause));
    }
    if (!modulesOnCpu_.empty())
      notes_.push_back(fmt::format("cuda in {} was tried on the CPU", fmt::join(modulesOnCpu_, ", ")));
    if (!ending_.empty() && outcome_->verdict != Verdict::Invalid) notes_.push_back(ending_);
    reply_["outcome"] = *outcome_;
    reply_["notes"] = notes_;
    reply_["draws_random_numbers"] = drawsRandomNumbers_;
    return reply_;
  }

 private:
  double limit() const { return request_.at("seconds"); }
  bool isSettled() const { return outcome_ && outcome_->isBug() && outcome_->rank() == 0; }

  void runOnce() {
    compiledSince_.reset();
    python_.call("script_runner.start", {{"orders", orders_}, {"seconds", limit()}});
    while (goesOnAfter(python_.call("script_runner.next_event"))) {
    }
    python_.call("script_runner.stop");
  }

  bool diesWithoutCompiler() {
    Json orders = orders_;
    orders["compiles"] = false;
    python_.call("script_runner.start", {{"orders", orders}, {"seconds", limit()}});
    Json event;
    while (event["event"] != "end" && event["event"] != "deadline") event = python_.call("script_runner.next_event");
    python_.call("script_runner.stop");
    return kFaultSignals.contains(-event.value("status", 0));
  }

  bool goesOnAfter(Json event) {
    const std::string kind = event.at("event");
    steps_ = event.value("steps", steps_);
    modulesOnCpu_ = event.value("on_cpu", modulesOnCpu_);
    if (kind == "compiled") return finish(event.at("result"));
    if (kind == "backward") callsWithBackward_.insert(event.at("call").get<int>());
    if (kind == "slip") noteSlip(event);
    if (kind == "end") end(event);
    if (kind == "deadline") passDeadline();
    if (kind == "eager") begin(std::move(event));
    return kind != "end" && kind != "deadline";
  }

  void begin(Json event) {
    const auto isAlike = [&](const WatchedCall& call) {
      return call.event["site"] == event.at("site") && call.isBackward() == orders_["backward"].get<bool>();
    };
    if (!std::ranges::all_of(calls_, isAlike)) calls_.clear();
    // The first call is what a later one is compiled again for.
    if (calls_.size() == kCallsInSequence) calls_.erase(calls_.begin() + 1);
    drawsRandomNumbers_ |= event.at("result").value("draws_random_numbers", false);
    calls_.emplace_back(std::move(event));
    compiledSince_ = Clock::now();
  }

  bool finish(const Json& compiled) {
    compiledSince_.reset();
    beacon_.enter("judge");
    const Outcome outcome = calls_.back().judgeAgainst(compiled);
    beacon_.rest();
    weigh(outcome);
    if (orders_["backward"]) return !isSettled() && ++backwardsJudged_ < callsWithBackward_.size();
    return !isSettled();
  }

  void noteSlip(const Json& event) {
    const Failure failure = event.at("failure");
    const std::string line = headline(failure);
    // Where a compiled call has raised, the verdict says so.
    const bool isTheBug = outcome_ && outcome_->isBug() && outcome_->failure && headline(*outcome_->failure) == line;
    if (isTheBug) return;
    const bool isDenied = failure.type == "PermissionError" && python_.spec().isSandboxed;
    slips_.emplace(event.at("line"), fmt::format("{}{}{}{}", failure.type, line.empty() ? "" : ": ",
                                                 abbreviate(line, 160), isDenied ? " (in the sandbox)" : ""));
  }

  void end(const Json& event) {
    const int status = event.at("status");
    const Failure death = event.at("failure");
    if (compiledSince_ && status != -SIGKILL) return weigh(calls_.back().judgeAgainst(death));
    if (status == 0) return;
    ending_ = fmt::format("the script's process ended with {}", death.type);
    if (kFaultSignals.contains(-status) && !calls_.empty()) lateDeath_ = death;
  }

  void passDeadline() {
    const double limit = this->limit();
    ending_ = fmt::format("the script was stopped after {:g} s; --timeout gives it longer", limit);
    if (!compiledSince_) return;
    const Failure hang{"Timeout", fmt::format("no answer within {:g} s", limit), "", std::string(kCompiledStage)};
    const bool hangs = std::chrono::duration<double>(Clock::now() - *compiledSince_).count() > limit / 2;
    if (hangs && !calls_.back().event["result"].contains("failure")) weigh(failedWith(Verdict::Timeout, hang));
  }

  void weigh(const Outcome& outcome) {
    if (outcome_ && gravityOf(outcome) <= gravityOf(*outcome_)) return;
    outcome_ = outcome;
    if (!outcome.isBug()) return;
    const WatchedCall& call = calls_.back();
    for (const char* field : {"position", "backend", "device"}) reply_[field] = call.event.at(field);
    reply_["operators"] = call.event["trace"].is_null() ? Json::array() : call.event["trace"].at("operators");
    reply_["graphs"] = Json::array();
    if (!request_.at("graphs")) return;
    for (const Graph& graph : portableGraphs(calls_, request_.at("weights")))
      reply_["graphs"].push_back(printGraph(graph));
  }

  Outcome verdictWithoutCalls() const {
    if (ending_.starts_with("the script was stopped")) {
      return {Verdict::Inconclusive, "no call of a compiled function had finished when the time was up"};
    }
    std::string message = "the script calls no compiled function";
    if (!slips_.empty()) message += fmt::format("; line {} raised {}", slips_.begin()->first, slips_.begin()->second);
    return {Verdict::Invalid, ending_.empty() ? message : fmt::format("{}; {}", message, ending_)};
  }

  TorchInterpreter& python_;
  Beacon& beacon_;
  const Json& request_;
  Script script_;
  Json orders_;

  // The latest ones of one compiled function.
  std::deque<WatchedCall> calls_;
  // Set while the compiled side of the last of them runs.
  std::optional<Clock::time_point> compiledSince_;
  std::set<int> callsWithBackward_;
  size_t backwardsJudged_ = 0;
  // After a compiled call had returned.
  std::optional<Failure> lateDeath_;
  bool drawsRandomNumbers_ = false;

  std::optional<Outcome> outcome_;
  Json reply_;
  std::map<int, std::string> slips_;
  std::string ending_;
  std::vector<std::string> notes_;
  std::vector<std::string> steps_;
  std::vector<std::string> modulesOnCpu_;
};

}  // namespace

Json watchScript(TorchInterpreter& python, Beacon& beacon, const Json& request) {
  return Session(python, beacon, request).watch();
}

Json runInFreshInterpreter(TorchInterpreter& python, const Json& request) {
  python.warmUp();
  const Script place = request.at("place");
  const fs::path& programFolder = python.newProgramFolder();
  const fs::path folder = programFolder / "beside";
  fs::create_directories(folder);
  for (const fs::directory_entry& file : fs::directory_iterator(request.at("folder").get<std::string>())) {
    fs::copy_file(file, folder / file.path().filename());
  }
  // As if it lay beside the script that it came from.
  linkEntries(fs::path(place.origin).parent_path(), folder);
  return python.call("script_runner.run_fresh", {{"script", folder / "repro.py"},
                                                 {"arguments", place.arguments},
                                                 {"directory", workingDirectory(python.spec(), place, programFolder)},
                                                 {"compiles", request.at("compiles")},
                                                 {"seconds", (2 * python.spec().timeoutSeconds) + kColdStartSeconds}});
}

}  // namespace tensift
