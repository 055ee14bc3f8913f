#include "fuzz/campaign/script_rounds.h"

#include "fuzz/schedule/open_bugs.h"
#include "oracle/judge/tolerances.h"
#include "outcome/json.h"
#include "outcome/refusals.h"
#include "targets/worker_process.h"

namespace tensift {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::seconds kTimeToCutBack(20);

Script scriptOf(const Json& form) { return {.source = form.at("source"), .constructs = form.at("constructs")}; }

}  // namespace

ScriptRounds::ScriptRounds(SupervisedTarget& runner, Workers& workers, const Store& store, TriageListener listener)
    : runner_(runner), workers_(workers), store_(store), listener_(std::move(listener)) {}

void ScriptRounds::begin() {
  constructsOfBugs_ = constructsSubmitted_;
  for (const Bug& bug : openBugsOf(store_, runner_.spec())) {
    if (const Script* script = bug.program.script()) constructsOfBugs_.insert(script->constructs);
  }
}

Json ScriptRounds::call(const std::string& function, Json arguments) {
  const auto answer =
      runner_.request({{"do", "scripts"}, {"generator", "generate." + function}, {"arguments", std::move(arguments)}});
  if (const auto* ending = std::get_if<Outcome>(&answer)) failWorker(*ending);
  const Json& reply = std::get<Json>(answer);
  if (reply.is_null()) return nullptr;
  for (const auto& [field, points] :
       {std::pair{"lines", &coverage_.lines}, {"signals", &coverage_.signals}, {"focus", &coverage_.focus}})
    std::ranges::copy(reply.value(field, std::vector<uint32_t>()), std::back_inserter(*points));
  return reply.at("result");
}

ScriptRounds::Screened ScriptRounds::screen(const Json& form) {
  const Outcome differs{Verdict::Mismatch, "", {}, Mismatch{}};
  const Json seen =
      call("screening.screen", {{"source", form.at("source")}, {"backend", runner_.spec().settings.backend}});
  if (seen.is_null()) return {failedWith(Verdict::Crash, {"death", ""})};
  const std::string ending = seen.at("ending");
  if (ending == "invalid") return {{Verdict::Invalid}};
  if (ending == "out of time") return {{Verdict::Inconclusive}};
  if (ending == "unlike") return {differs};
  if (ending == "error") {
    Failure failure = seen.at("failure");
    const std::optional<Outcome> refusal = judgeRefusal(failure);
    // Its text may quote the script, which changes as it is cut back.
    failure.message.clear();
    return {refusal.value_or(failedWith(Verdict::Crash, failure))};
  }
  Difference worst = Difference::Rounding;
  for (const Json& pair : seen.at("pairs")) worst = std::max(worst, weighDifference(pair.at(0), pair.at(1), 0));
  if (worst != Difference::Rounding) return {differs, worst == Difference::Gross};
  return {{ending == "compiled" ? Verdict::Ok : Verdict::Unsupported}};
}

Json ScriptRounds::cutBack(Json form, const Outcome& suspicion) {
  Clock::time_point deadline = Clock::now() + kTimeToCutBack;
  std::set<std::string> tried;
  const auto takes = [&](const Json& candidate) {
    if (candidate.is_null()) return false;
    // A template may leave no trace in the script, as an optimizer that is never used.
    if (candidate.at("source") != form.at("source")) {
      if (Clock::now() > deadline || !tried.insert(candidate["source"]).second) return false;
      if (const Screened seen = screen(candidate); !seen.isPlain || !isSameFailure(seen.outcome, suspicion))
        return false;
    }
    form = candidate;
    return true;
  };
  const auto onBackend = [&](bool isOwn) {
    return call("campaign.on_backend", {{"choice", choice_}, {"tree", form["tree"]}, {"is_own", isOwn}});
  };
  takes(onBackend(false));
  // Lists first, which gain the most.
  for (const bool onlyLists : {true, false}) {
    for (Json before; before != form;) {
      before = form;
      for (size_t place = 0;;) {
        const Json candidates =
            call("campaign.simpler_forms",
                 {{"choice", choice_}, {"tree", form["tree"]}, {"place", place}, {"only_lists", onlyLists}});
        if (candidates.is_null()) break;
        place += std::ranges::any_of(candidates, takes) ? 0 : 1;
      }
    }
    deadline += kTimeToCutBack / 2;
  }
  // What a user would see counts, even if it is another symptom.
  const Json own = onBackend(true);
  return !own.is_null() && own != form && screen(own).outcome.isBug() ? own : form;
}

Verdict ScriptRounds::tryOne(const std::string& generator, Random& random, const std::function<void(Finding)>& submit) {
  TargetSpec spec = runner_.spec();
  choice_ = {{"generator", generator},
             {"seed", random.bits() >> 1U},
             {"tests_own_backend", !spec.can().buildsKernels},
             {"device", spec.settings.device}};
  auto avoided = constructsOfBugs_;
  std::erase_if(avoided, [&](const auto&) { return random.chance(kChanceOfRepeat); });
  const Json form = call("campaign.write", {{"choice", choice_}, {"avoided", avoided}});
  if (form.is_null()) return Verdict::Invalid;
  const Screened seen = screen(form);
  if (!seen.outcome.isBug()) return seen.outcome.verdict;

  // A script is reduced only there, since one with lines left out can do harm.
  spec.isSandboxed = workers_.loadsInSandbox(spec);
  const TriageListener silent;
  const auto judge = [&](const Json& one) {
    return std::make_unique<ScriptJudge>(workers_, spec, scriptOf(one), true, silent);
  };
  // A difference is most often rounding, which only the judge can tell. An error is hardly ever nothing.
  std::unique_ptr<ScriptJudge> judged = seen.outcome.mismatch ? judge(form) : nullptr;
  if (judged && !judged->outcome().isBug()) return judged->outcome().verdict;
  listener_.onActivity("cutting back a script");
  const Json small = seen.isPlain ? cutBack(form, seen.outcome) : form;
  if (std::unique_ptr<ScriptJudge> ofSmall = small != form ? judge(small) : nullptr;
      ofSmall && ofSmall->outcome().isBug())
    judged = std::move(ofSmall);
  if (!judged) judged = judge(form);
  if (!judged->outcome().isBug()) return judged->outcome().verdict;
  const std::vector<std::string> constructs = judged->asScript().program.script()->constructs;
  constructsSubmitted_.insert(constructs);
  constructsOfBugs_.insert(constructs);
  judged->offer([&](Finding finding) {
    submit(std::move(finding));
    return true;
  });
  return judged->outcome().verdict;
}

}  // namespace tensift
