#include "cli/commands/fuzz_from.h"

#include <fmt/ranges.h>

#include "cli/choose.h"
#include "cli/progress.h"
#include "store/identity.h"
#include "support/error.h"
#include "support/text.h"
#include "triage/script_triage.h"

namespace tensift {
namespace {

// The script takes its own way, whatever its parts are then run on.
TargetSpec targetOfScript(Options options) {
  options.operand = options.from;
  options.target = options.backend = options.baseline = "";
  options.focus.clear();
  return chooseScriptTarget(options);
}

// A large model can take that long to compile, so here a timeout only means that the rest was not seen.
bool showsBug(const Survey& survey) { return survey.outcome.isBug() && survey.outcome.verdict != Verdict::Timeout; }

std::string lineOf(const SourcePlace& place) { return fmt::format("{}:{}", place.file, place.line); }

// Operators by their line.
using OperatorsAt = std::map<std::string, std::set<std::string>>;

void note(OperatorsAt& operators, const std::string& name, const SourcePlace& place) {
  operators[place.file.empty() ? "" : " at " + lineOf(place)].insert(name);
}

std::vector<std::string> linesOn(const OperatorsAt& operators, std::string_view reason) {
  std::vector<std::string> lines;
  for (const auto& [where, names] : operators)
    lines.push_back(fmt::format("{}{}: {}", fmt::join(names, ", "), where, reason));
  return lines;
}

OperatorsAt opaqueCallsOf(const Survey& survey) {
  OperatorsAt operators;
  for (const auto& [name, place] : survey.opaqueCalls) note(operators, name, place);
  return operators;
}

std::vector<std::string> notInModel(const Survey& survey) {
  std::vector<std::string> lines = survey.leftOut;
  std::ranges::move(linesOn(opaqueCallsOf(survey), "no graph holds such a call"), std::back_inserter(lines));
  return lines;
}

int64_t hitsOf(const Case& one, const Store& store) {
  const auto hits = one.hitsByOrigin.find(store.origin());
  return hits == one.hitsByOrigin.end() ? 0 : hits->second;
}

// A repeat is not reduced, so of its operators only those count that the entry's minimal program has too.
std::set<std::string> linesOf(const Case& one, const Case& entry) {
  std::set<std::string> essential;
  for (const Node& node : entry.program.graph().nodes) essential.insert(operatorOf(node));
  std::set<std::string> all;
  std::set<std::string> shared;
  for (const Node& node : one.program.graph().nodes) {
    const auto place = one.source.find(node.results.front());
    if (place == one.source.end()) continue;
    all.insert(lineOf(place->second));
    if (essential.contains(operatorOf(node))) shared.insert(lineOf(place->second));
  }
  return one.reduced || shared.empty() ? all : shared;
}

// The entry may have come from another script. So the lines are those of its smallest case that lies in this one.
std::set<std::string> linesIn(const std::set<std::string>& modelLines, const Bug& entry, const std::vector<Bug>& bugs) {
  std::set<std::string> best;
  size_t shortest = SIZE_MAX;
  for (const Bug& bug : bugs) {
    if (bug.entry() != entry.id || bug.program.length() >= shortest) continue;
    std::set<std::string> lines = linesOf(bug, entry);
    if (lines.empty() || !std::ranges::includes(modelLines, lines)) continue;
    best = std::move(lines);
    shortest = bug.program.length();
  }
  return best;
}

}  // namespace

OwnScript::OwnScript(const Options& options) : options_(options) {
  if (options.from.ends_with(kSurveySuffix)) {
    survey_ = readSurvey(options.from);
  } else {
    target_ = targetOfScript(options);
    SupervisedTarget target(target_);
    script_ = readScript(target, options.from, options.scriptArguments).script;
    fmt::print(stderr, "Running {} to see what it compiles.\n", options.from);
    survey_ = surveyScript(target, script_);
  }
  if (!survey_.model.outlines.empty() || showsBug(survey_)) return;
  std::string cause = fmt::format("--from {}: it compiles or exports no operator that a graph can hold; {}: {}",
                                  options.from, survey_.outcome.label(), printable(survey_.outcome.message));
  for (const std::string& line : notInModel(survey_)) cause += "\n  not checked: " + printable(line);
  throw InputError(cause);
}

void OwnScript::triage(const CampaignPlan& plan, Store& store) {
  Workers workers(plan.jobs);
  TriageProgress progress;
  const ScriptTriage triage{workers, [&]() -> Store& { return store; }, progress.listener()};
  if (plan.baseline) {
    const Outcome before = triage.judge(withPythonOf(*plan.baseline, target_), script_).outcome;
    if (before.verdict != Verdict::Ok && before.verdict != Verdict::Unsupported) {
      survey_.leftOut.push_back(fmt::format("the script as it is, which gives {} here and {} with the baseline",
                                            survey_.outcome.label(), before.label()));
      return;
    }
  }
  ownBug_ = triage.run(target_, script_).bug;
  if (ownBug_) return;
  unsettled_.push_back(fmt::format("the script as it is showed a {}, which did not repeat: {}", survey_.outcome.label(),
                                   survey_.outcome.message));
}

void OwnScript::prepare(CampaignPlan& plan, Store& store) {
  if (showsBug(survey_)) triage(plan, store);
  for (const Case& one : store.cases(Store::Detail::Light)) earlierHits_[one.foundAt] = hitsOf(one, store);
  if (survey_.model.outlines.empty()) plan.runs = 0;
  plan.model = std::move(survey_.model);
}

void OwnScript::addShare(ModelStatement& statement, const Model& model, const Progress& progress) const {
  const auto isChecked = [&](const NodeOfModel& one) {
    return progress.checkedOfModel.contains(one.in(model).results.front());
  };
  OperatorsAt unchecked;
  for (const std::vector<NodeOfModel>& alike : differentOperatorsOf(model)) {
    ++statement.operators;
    if (std::ranges::any_of(alike, isChecked)) {
      ++statement.checkedOperators;
      continue;
    }
    const Node& node = alike.front().in(model);
    const auto place = model.source.find(node.results.front());
    note(unchecked, node.op, place == model.source.end() ? SourcePlace() : place->second);
  }
  for (const auto& [where, names] : opaqueCallsOf(survey_)) statement.operators += names.size();
  statement.notChecked = notInModel(survey_);
  const Outcome& outcome = survey_.outcome;
  const auto isTold = [&](const std::string& line) { return outcome.message.ends_with(line); };
  if (outcome.verdict != Verdict::Ok && !showsBug(survey_) && std::ranges::none_of(survey_.leftOut, isTold))
    statement.notChecked.push_back(fmt::format("the script as it is, {}: {}", outcome.label(), outcome.message));
  std::ranges::move(linesOn(unchecked, "in no part that could be judged so far"),
                    std::back_inserter(statement.notChecked));
}

void OwnScript::addBugs(ModelStatement& statement, const CampaignPlan& plan, const Store& store) const {
  const auto wasMet = [&](const Case& one) {
    const auto earlier = earlierHits_.find(one.foundAt);
    if (earlier != earlierHits_.end()) return hitsOf(one, store) > earlier->second;
    // Another campaign may be at work in the same folder.
    return one.provenance && one.provenance->seed == plan.seed && one.provenance->options == plan.options;
  };
  const std::vector<Bug> bugs = store.bugs(Store::Detail::Light);
  const std::string own = ownBug_ ? store.findById(ownBug_->id).entry() : "";
  std::set<std::string> met{own};
  for (const Bug& bug : bugs) {
    if (wasMet(bug)) met.insert(bug.entry());
  }
  std::set<std::string> modelLines;
  for (const auto& [name, place] : plan.model->source) modelLines.insert(lineOf(place));
  for (const Bug& bug : bugs) {
    if (met.contains(bug.id))
      statement.bugs.push_back({bug.id, bug.outcome.label(), linesIn(modelLines, bug, bugs), bug.id == own});
  }
  const auto waiting = std::ranges::count_if(store.cases(Store::Detail::Light),
                                             [&](const Case& one) { return one.next < Step::Reduce && wasMet(one); });
  if (waiting > 0)
    statement.unsettled.push_back(countOf(waiting, "finding") + " that the next campaign goes on to confirm");
}

ModelStatement OwnScript::statementOn(const CampaignPlan& plan, const Progress& progress, const Store& store) const {
  const std::string name = options_.from.ends_with(kSurveySuffix) ? "your code" : options_.from;
  ModelStatement statement{.script = name, .baseline = options_.baseline, .unsettled = unsettled_};
  uint64_t unrepeatable = 0;
  uint64_t alsoInBaseline = 0;
  for (const TargetProgress& target : progress.targets) {
    statement.parts += target.executions();
    statement.agreed += target.verdicts[static_cast<size_t>(Verdict::Ok)];
    for (const Verdict verdict : {Verdict::Crash, Verdict::Mismatch, Verdict::Timeout})
      statement.failed += target.verdicts[static_cast<size_t>(verdict)];
    unrepeatable += target.unrepeatable;
    alsoInBaseline += target.alsoInBaseline;
  }
  addShare(statement, *plan.model, progress);
  addBugs(statement, plan, store);
  if (unrepeatable > 0)
    statement.unsettled.push_back(countOf(unrepeatable, "finding") + " that did not repeat at once");
  if (statement.failed > 0 && alsoInBaseline == 0 && statement.bugs.empty() && statement.unsettled.empty())
    statement.unsettled.push_back(countOf(statement.failed, "failed part") + " that triage could not make a bug of");
  return statement;
}

}  // namespace tensift
