#pragma once

#include "oracle/eager/eager.h"
#include "store/bug_status.h"
#include "store/identity.h"
#include "tests/helpers.h"
#include "triage/triage.h"

namespace tensift {

inline const Outcome kWrongValue{Verdict::Mismatch, "differs", {}, Mismatch{}};

inline Outcome wrong(Kind kind) { return {Verdict::Mismatch, "differs", {}, Mismatch{kind}}; }

inline Outcome errorIn(const std::string& frame) {
  return failedWith(Verdict::Crash, {"RuntimeError", "it broke", frame, "inductor"});
}

inline bool haveOneCause(const Finding& a, const Finding& b) { return areOne(causeOf(a), causeOf(b)); }

struct FakeFault {
  // It fails on each graph whose text has all of these.
  std::vector<std::string> words;
  Outcome outcome = kWrongValue;
  // A decomposition or a lowering, without which it is gone. A lowering shows only with the whole compiler.
  std::string step{};
  // It shows in one run of that many.
  int period = 1;
  // An earlier step, without which it is gone too.
  std::string enabler{};
};

// Inductor's ladder over faults that are read off a graph's text.
class FakeCompiler : public Executor {
 public:
  const TargetSpec& spec() const override { return target; }
  Environment environment() override { return {{"torch", release}}; }
  Trace trace(const Graph& graph, bool /*withFloats*/) override { return traceEager(graph); }
  bool isPatched() override { return hasPatch; }

  std::vector<Capture> run(std::span<const Trial> trials) override {
    std::vector<Capture> captures;
    for (const Trial& trial : trials) captures.push_back({outcomeOf(trial)});
    return captures;
  }

  TargetSpec target{.name = "torch", .python = "python", .release = "9.0.0"};
  std::string release = "9.0.0";
  bool hasPatch = false;
  std::vector<FakeFault> faults;
  // For a program whose faults are all cured.
  std::optional<Outcome> onceCured{};
  // For a program with no fault.
  Outcome otherwise{};
  int compiles = 0;

 private:
  Outcome outcomeOf(const Trial& trial) {
    ++compiles;
    RunOverrides overrides;
    for (const Intervention& change : trial.with) change.applyTo(overrides);
    const std::string text = trial.program.text();
    Outcome outcome = otherwise;
    std::vector<std::string> steps;
    for (const FakeFault& fault : faults) {
      if (!std::ranges::all_of(fault.words,
                               [&](const std::string& word) { return text.find(word) != std::string::npos; }))
        continue;
      if (!fault.enabler.empty()) steps.push_back(fault.enabler);
      steps.push_back(fault.step);
      const auto isLeftOut = [&](const std::string& step) { return step == fault.step || step == fault.enabler; };
      const bool isReached = overrides.keywords.find("backend") == std::string::npos &&
                             (overrides.stopAfter.empty() || fault.step.starts_with("decomposition"));
      if (!outcome.isBug() && isReached && std::ranges::none_of(overrides.without, isLeftOut) &&
          compiles % fault.period == 0)
        outcome = fault.outcome;
    }
    if (onceCured && !outcome.isBug() && !steps.empty() && !overrides.without.empty()) outcome = *onceCured;
    outcome.steps = steps;
    return outcome;
  }
};

class WithFakeCompiler : public InFolder {
 protected:
  Finding findingOf(const std::string& body) {
    const Graph graph = graphOf(body);
    return {.target = compiler.target, .program = graph, .outcome = compiler.runOne({graph}).outcome};
  }

  Triage newTriage(Store& into) {
    return {into,
            [this](const TargetSpec&) -> Executor& { return compiler; },
            {.onNewBug = [this](const Bug& bug) { announced.push_back(bug.id); }},
            {.sharesTime = true}};
  }

  static void drain(Triage& triage) {
    while (triage.advance()) {
    }
    triage.flushHits();
  }

  // As a campaign meets it. Gives the compiles that it has cost.
  int meet(Finding finding) {
    const int before = compiler.compiles;
    Triage triage = newTriage(store);
    triage.submit(std::move(finding));
    drain(triage);
    return compiler.compiles - before;
  }
  int meet(const std::string& body) { return meet(findingOf(body)); }

  // As a user gives it.
  Bug minimize(const std::string& body, Store& into) { return newTriage(into).finish(findingOf(body)).value(); }
  Bug minimize(const std::string& body) { return minimize(body, store); }

  void mark(const std::string& id, std::string_view status) {
    store.change(id, [&](Case& one) { one.mark = {1, std::string(status)}; });
  }

  FakeCompiler compiler;
  Store store{Workdir(path("work"))};
  std::vector<std::string> announced;
};

}  // namespace tensift
