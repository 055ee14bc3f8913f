// The engine behind python/tensift/client/: it judges the calls that a user's own process tells it of.

#include <fmt/ranges.h>

#include <iostream>

#include "capture/script_request.h"
#include "cli/choose.h"
#include "cli/commands/commands.h"
#include "cli/commands/stored.h"
#include "cli/output.h"
#include "reports/repro/repro.h"
#include "triage/script_triage.h"

namespace tensift {
namespace {

std::string textOf(const Bug& bug, const Workdir& workdir) {
  std::string text;
  for (const std::string& line : bug.sourceLines()) text += fmt::format("source      {}\n", line);
  const Bisection& bisection = bug.bisection;
  text += fmt::format("stage       {} {}\n", bisection.stage, bisection.culprit);
  if (!bisection.workaround.empty()) text += fmt::format("workaround  {}\n", bisection.spelledWorkaround());
  if (const KnownBug* known = bug.cause.known) text += fmt::format("known       {} {}\n", known->title, known->report);
  return fmt::format("{}report      {}\n\nMinimal repro:\n\n{}", text, workdir.bug(bug.id).report.string(),
                     reproScript(bug).source);
}

class Engine {
 public:
  explicit Engine(const Options& options) : options_(options), judge_(chooseTargets(options, false).front()) {}

  Document answer(Json request) {
    const bool keepsWeights = options_.keepsWeights || request.value("keep_weights", false);
    request.update(
        {{"do", "events"}, {"graphs", keepsWeights ? GraphsWanted::WithWeights : GraphsWanted::WithoutWeights}});
    const auto reply = judge_.request(request);
    if (const auto* death = std::get_if<Outcome>(&reply))
      lost_ = "tensift's judge died of these operators: " + death->message;
    if (!request.at("concludes")) return Document::object();
    Capture capture = reply.index() == 0 ? captureOf(std::get<Json>(reply)) : Capture{};
    if (const std::string lost = std::exchange(lost_, ""); !lost.empty() && !capture.outcome.isBug())
      capture.outcome = {Verdict::Inconclusive, lost};
    return conclude(capture, Workdir(request.value("workdir", options_.workdir)));
  }

 private:
  // With the folder of a backend's module, which a repro has to name.
  TargetSpec targetOf(const Capture& capture) const {
    Options chosen = options_;
    chosen.backend = capture.settings.backend;
    return chooseTargets(chosen, false).front();
  }

  Document conclude(Capture capture, const Workdir& workdir) {
    const Outcome& outcome = capture.outcome;
    std::optional<Bug> bug;
    const auto takes = [&](Finding finding) {
      Store store = openForWriting(workdir);
      bug = Triage(store, workers_.executors()).finish(std::move(finding));
      return bug.has_value();
    };
    // Other strides, and an error that is missing, are told and fail no test.
    const bool fails = outcome.isBug() && outcome.rank() == 0;
    if (const auto reason = fails ? offerGraphs(workers_, targetOf(capture), capture, {}, takes) : std::nullopt) {
      capture.notes.push_back(
          fmt::format("there is no minimal repro: {}. 'tensift triage' reduces a script that makes the call", *reason));
    }
    Document json = bug ? bugJson(*bug, workdir) : Document();
    json.update(findingJson(outcome, bug ? bug->signature : "", judge_.spec()));
    std::string text = fmt::format("{}: {}\n", outcome.label(), printable(outcome.message));
    for (const std::string& note : capture.notes) text += fmt::format("note        {}\n", printable(note));
    json.update({{"notes", capture.notes}, {"fails", fails}, {"text", bug ? text + textOf(*bug, workdir) : text}});
    return json;
  }

  const Options& options_;
  // It never starts its Python.
  SupervisedTarget judge_;
  Workers workers_;
  // Why the calls so far have no verdict.
  std::string lost_;
};

}  // namespace

int watchCommand(const Options& options) {
  Options onTorch = options;
  onTorch.target = pythonTarget();
  Engine engine(onTorch);
  for (std::string line; std::getline(std::cin, line) && !line.empty();) {
    const Json request = Json::parse(line, nullptr, false);
    if (!request.is_object()) throw InputError("watch reads one JSON object a line");
    fmt::print("{}\n", dumpJson(engine.answer(request)));
    std::fflush(stdout);
  }
  return kDone;
}

}  // namespace tensift
