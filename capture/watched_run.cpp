#include "capture/watched_run.h"

#include <fmt/ranges.h>

#include <csignal>

#include "capture/large_call.h"
#include "capture/portable_graphs.h"
#include "graph/text/text.h"
#include "outcome/json.h"
#include "support/text.h"

namespace tensift {
namespace {

constexpr size_t kCallsInSequence = 4;
constexpr size_t kMaxErrorNotes = 8;

Json contentOf(const Json& event) {
  return Json::parse(readFile(event.at("folder").get<fs::path>() / event["event"].get<std::string>()));
}

}  // namespace

void WatchedRun::take(const Json& event) {
  const std::string kind = event.at("event");
  if (event.contains("steps") && event["steps"].size() > steps_.size()) steps_ = event["steps"];
  if (event.contains("reached") && event["reached"].size() > reached_.size()) reached_ = event["reached"];
  modulesOnCpu_ = event.value("on_cpu", modulesOnCpu_);
  if (kind == "eager") begin(event);
  if (kind == "compiled") finish(event);
  if (kind == "abandoned") abandon(event);
  if (kind == "backward") awaitGradients(event);
  if (kind == "outline") keepOutline(event);
  if (kind == "read") reply_["files"].push_back(event.at("file"));
  if (kind == "unchecked") unchecked_.push_back(event.at("what"));
  if (kind == "other_compiler") otherCompilers_.insert(event.at("name").get<std::string>());
  if (kind == "error" && isFirstRun_) noteError(event);
  if (kind == "end") end(event);
  if (kind == "deadline") passDeadline();
}

Json WatchedRun::replyWith(Outcome outcome) const {
  std::tie(outcome.steps, outcome.reached) = std::tie(steps_, reached_);
  Json reply = reply_;
  reply.update(
      {{"outcome", outcome}, {"notes", notesOn(outcome)}, {"draws_random_numbers", excuses_.drawsRandomNumbers}});
  return reply;
}

void WatchedRun::begin(const Json& event) {
  Json content = contentOf(event);
  Caller& caller = callers_[event.at("process")];
  std::deque<WatchedCall>& calls = caller.calls;
  if (!calls.empty() && calls.back().event["site"] != content.at("site")) calls.clear();
  // The first call is what a later one is compiled again for.
  if (calls.size() == kCallsInSequence) calls.erase(calls.begin() + 1);
  excuses_.drawsRandomNumbers |= content.at("results").at(0).value("draws_random_numbers", false) &&
                                 !content.at("shares_random_numbers").get<bool>();
  const Unpromised unpromised = unpromisedBy(content.at("backend"));
  calls.emplace_back(std::move(content), unpromised);
  caller.compiledSince = Clock::now();
  caller.isMain = event.at("is_main");
  if (!outcome_ || !outcome_->isBug()) describeCall(calls.back());
}

void WatchedRun::keepOutline(const Json& event) {
  const Json& outline = event.at("outline");
  for (const std::string& what : outline.at("left_out").get<std::vector<std::string>>())
    missingInOutlines_.insert(fmt::format("in a call of {}, {}", event.at("function").get<std::string>(), what));
  if (outline.contains("nodes")) reply_["outlines"].push_back(outline);
}

void WatchedRun::finish(const Json& event) {
  const Json content = contentOf(event);
  Caller& caller = callers_.at(event.at("process"));
  caller.compiledSince.reset();
  status_.enter("judge");
  Judgement judgement = caller.calls.back().judgeAgainst(content);
  status_.rest();
  fs::remove_all(event["folder"].get<fs::path>());
  if (!judgement.isFiniteInEager) reply_["nonfinite_calls"] = reply_.value("nonfinite_calls", 0) + 1;
  hasCompiled_ |= content.value("has_compiled", false);
  if (const std::string error = content.value("suppressed", ""); !error.empty() && !judgement.outcome.isBug()) {
    judgement.outcome = {Verdict::Unsupported,
                         fmt::format("left to eager: suppress_errors hides {}; without that setting it is triaged",
                                     abbreviate(error, 160))};
  }
  if (const std::string why = content.value("fallback", ""); !why.empty() && !judgement.outcome.isBug())
    judgement.outcome = {Verdict::Unsupported, "left to eager: " + why};
  if (graphBreak_.empty()) graphBreak_ = content.value("graph_break", "");
  awaitedGradients_.erase(content.value("call", ""));
  if (const std::string fault = content.value("fault_of_set_up", ""); !fault.empty()) {
    unchecked_.push_back(fmt::format("an export, since {}; --target onnx installs what is missing", fault));
    return;
  }
  if (isExpectedError(judgement.outcome, content)) {
    unchecked_.push_back("a call whose error the script expects: " + judgement.outcome.message);
    return;
  }
  // With compilation off, a call is compared with itself.
  if (!content.value("is_off", false)) ++(content.contains("call") ? gradientsCompared_ : callsCompared_);
  weigh(judgement, caller);
}

bool WatchedRun::isExpectedError(const Outcome& outcome, const Json& compiled) const {
  const bool expects = compiled.value("expects_error", false) || expectingErrors_.contains(compiled.value("call", ""));
  return expects && outcome.verdict == Verdict::Crash && !outcome.isDeath() && outcome.stage() != kEagerStage;
}

void WatchedRun::awaitGradients(const Json& event) {
  const std::string call = event.at("call");
  awaitedGradients_.insert(call);
  if (event.at("expects_error")) expectingErrors_.insert(call);
}

void WatchedRun::abandon(const Json& event) {
  callers_[event.at("process")].compiledSince.reset();
  fs::remove_all(event.at("folder").get<fs::path>());
}

void WatchedRun::noteError(const Json& event) {
  const Failure failure = event.at("failure");
  const std::string line = headline(failure);
  // Where a compiled call has raised, the verdict says so.
  if (outcome_ && outcome_->isBug() && outcome_->failure && headline(*outcome_->failure) == line) return;
  if (const std::string path = event.at("denied"); !path.empty()) {
    unchecked_.push_back(
        fmt::format("what needs line {}, since the sandbox keeps it from reading {}; --allow-read {} allows that",
                    event.at("line").get<int>(), printable(path), shellQuote(printable(path))));
    return;
  }
  const bool isDenied = failure.type == "PermissionError" && spec_.isSandboxed;
  errors_.emplace(event.at("line"), fmt::format("{}{}{}{}", failure.type, line.empty() ? "" : ": ",
                                                abbreviate(line, 160), isDenied ? " (in the sandbox)" : ""));
  if (event.at("is_late") && !isDenied) ownFailures_.push_back({event["line"], failure, event.at("is_own")});
}

void WatchedRun::end(const Json& event) {
  const int status = event.at("status");
  const Failure death = event.at("failure");
  // A limit on memory or time has ended it.
  const bool wasKilled = status == -SIGKILL || status == -SIGXCPU;
  bool wasInCall = false;
  for (const auto& [process, caller] : callers_) {
    if (!caller.compiledSince) continue;
    const Json cause = caller.isMain ? event["failure"] : event.at("children").value(std::to_string(process), Json());
    if (wasKilled || cause.is_null()) {
      unchecked_.emplace_back("a call whose process was ended before it returned");
    } else {
      weigh(caller.calls.back().judgeAgainst(cause.get<Failure>()), caller);
    }
    wasInCall |= caller.isMain;
  }
  if (status == 0 || !isFirstRun_ || (wasInCall && !wasKilled)) return;
  ending_ = fmt::format("the script's process ended with {}", death.type);
  if (wasKilled) unchecked_.emplace_back("the rest of the script, whose process was killed");
  // Compiled code that writes out of bounds is noticed later.
  if (!wasKilled && !callers_.empty()) ownFailures_.push_back({0, death});
}

void WatchedRun::passDeadline() {
  unchecked_.push_back(fmt::format("the rest of the script, which was stopped after {:g} s; --timeout gives it longer",
                                   secondsAllowed_));
  const Failure hang{"Timeout", fmt::format("no answer within {:g} s", secondsAllowed_), "",
                     std::string(kCompiledStage)};
  for (const auto& [process, caller] : callers_) {
    const bool hangs =
        caller.compiledSince &&
        std::chrono::duration<double>(Clock::now() - *caller.compiledSince).count() > secondsAllowed_ / 2;
    if (hangs && !caller.calls.back().event["results"][0].contains("failure"))
      weigh({failedWith(Verdict::Timeout, hang)}, caller);
  }
}

void WatchedRun::describeCall(const WatchedCall& call) {
  Json& told = reply_["call"];
  for (const char* field :
       {"position", "compiled_at", "function", "is_module", "is_higher_order", "is_deployment", "backend", "device",
        "shares_random_numbers", "undoings", "options", "threads", "input_places", "output_places"})
    told[field] = call.event.at(field);
  told["is_backward"] = call.isBackward();
  told["raises"] = call.event["results"][0].contains("failure");
  reply_["operators"] = call.event["trace"].value("operators", Json::array());
  reply_["graphs"] = Json::array();
  reply_["source"] = call.event.at("source");
  reply_["gap"] = call.gap;
}

// An export names its target as its backend.
Unpromised WatchedRun::unpromisedBy(const std::string& backend) const {
  const Capabilities named = TargetSpec{backend}.can();
  return withContract((named.isDeployed || !spec_.can().simulatesGpu ? named : spec_.can()).unpromised, contract_);
}

void WatchedRun::weigh(const Judgement& judgement, const Caller& caller) {
  const Outcome& outcome = judgement.outcome;
  excuses_.rounding = std::max(excuses_.rounding, judgement.isRandom ? 0 : judgement.rounding);
  isExcused_ |= outcome.verdict == Verdict::Unsupported ||
                (outcome.verdict == Verdict::Inconclusive && !judgement.isRandom && !judgement.isUnjudged);
  if (!outcome_ || !outcome_->isBug()) isUnmeasured_ |= judgement.isUnmeasured;
  if (outcome_ && gravityOf(outcome) <= gravityOf(*outcome_)) return;
  outcome_ = outcome;
  if (!outcome.isBug()) return;
  isUnmeasured_ = judgement.isUnmeasured;
  describeCall(caller.calls.back());
  reply_["call"].update(
      {{"observed", judgement.observed}, {"is_python_value", judgement.isPythonValue}, {"order", judgement.order}});
  if (judgement.isPythonValue) reply_["gap"] = "a graph holds no Python values";
  if (judgement.order > 1) reply_["gap"] = "a graph has no double backward";
  if (wanted_ == GraphsWanted::None || judgement.isPythonValue || judgement.order > 1) return;
  // What comes from files or a command line is the user's data. Any other value follows from the script's text.
  const bool mayBeData = reply_.contains("files") || hasUsersData_;
  const Realism most = wanted_ == GraphsWanted::WithWeights ? Realism::RealWeights
                       : mayBeData                          ? Realism::Seeded
                                                            : Realism::RealInputs;
  const WatchedCall& call = caller.calls.back();
  for (const Graph& graph : call.trace ? portableGraphs(caller.calls, most) : graphsOfLargeCall(call))
    reply_["graphs"].push_back(printGraph(graph));
}

Outcome WatchedRun::conclusion() const {
  if (outcome_ && outcome_->isBug()) return *outcome_;
  if (!otherCompilers_.empty()) {
    return {Verdict::Unsupported,
            fmt::format("the script uses {}, which tensift cannot check; it checks torch.compile, "
                        "torch.export.export, aoti_compile_and_package and torch.onnx.export with dynamo",
                        fmt::join(otherCompilers_, " and "))};
  }
  if (outcome_ && outcome_->verdict == Verdict::Inconclusive) return *outcome_;
  if (!unchecked_.empty()) {
    const std::string done = callsCompared_ == 0 ? "" : whatWasCompared() + " showed no bug; ";
    return {Verdict::Inconclusive, fmt::format("{}not compared: {}", done, unchecked_.front())};
  }
  if (!outcome_) {
    std::string message = "the script calls no compiled function";
    if (!errors_.empty())
      message += fmt::format("; line {} raised {}", errors_.begin()->first, errors_.begin()->second);
    return {Verdict::Invalid, ending_.empty() ? message : fmt::format("{}; {}", message, ending_)};
  }
  if (outcome_->verdict != Verdict::Ok) return *outcome_;
  if (callsCompared_ == 0) return {Verdict::Unsupported, "nothing was compiled: torch.compile is switched off"};
  if (!hasCompiled_) {
    const std::string why = graphBreak_.empty() ? "" : fmt::format(" ({})", graphBreak_);
    return {Verdict::Unsupported, "nothing was compiled: Dynamo left every call to eager" + why};
  }
  std::string message = "eager and compiled agree in " + whatWasCompared();
  if (excuses_.rounding > 0) message += ", but for rounding";
  if (!excuse_.empty()) message += "; " + excuse_;
  if (!graphBreak_.empty()) message += fmt::format("; a graph break left a part to eager ({})", graphBreak_);
  return {Verdict::Ok, message};
}

std::string WatchedRun::whatWasCompared() const {
  const std::string calls = countOf(callsCompared_, "call");
  return gradientsCompared_ == 0 ? calls : fmt::format("{} and the gradients of {}", calls, gradientsCompared_);
}

std::set<std::string> WatchedRun::leftOutOfSurvey() const {
  std::set<std::string> parts = missingInOutlines_;
  parts.insert(unchecked_.begin(), unchecked_.end());
  for (const std::string& name : otherCompilers_) parts.insert(fmt::format("what it gives to {}", name));
  for (const auto& [line, cause] : errors_)
    parts.insert(fmt::format("what needs line {}, which raised {}", line, cause));
  if (!ending_.empty()) parts.insert("the rest, since " + ending_);
  if (outcome_ && outcome_->verdict == Verdict::Crash) parts.insert("what needs the result of the call that fails");
  if (!modulesOnCpu_.empty()) parts.insert(fmt::format("cuda in {}, run on the CPU", fmt::join(modulesOnCpu_, ", ")));
  return parts;
}

std::vector<std::string> WatchedRun::notesOn(const Outcome& outcome) const {
  std::vector<std::string> notes;
  for (const auto& [line, cause] : errors_) {
    if (notes.size() < kMaxErrorNotes)
      notes.push_back(fmt::format("went on past line {}, which raised {}", line, cause));
  }
  if (!modulesOnCpu_.empty())
    notes.push_back(fmt::format("cuda in {} was tried on the CPU", fmt::join(modulesOnCpu_, ", ")));
  if (!ending_.empty() && outcome.verdict != Verdict::Invalid) notes.push_back(ending_);
  for (const std::string& what : std::set(unchecked_.begin(), unchecked_.end())) {
    if (!outcome.isBug() && !outcome.message.ends_with(what)) notes.push_back("not compared: " + what);
  }
  return notes;
}

}  // namespace tensift
