#include "cli/output.h"

#include <fmt/ranges.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include <boost/algorithm/string/trim.hpp>
#include <cerrno>
#include <ranges>

#include "cli/options.h"
#include "store/bug_status.h"
#include "store/priority.h"
#include "targets/torch/release.h"

namespace tensift {
namespace {

constexpr size_t kOperatorsInTable = 44;
constexpr size_t kCasesShown = 8;

// Relative where that is shorter, which is what a person wants to read and type.
std::string shown(const fs::path& path) {
  const fs::path relative = path.lexically_proximate(fs::current_path());
  return shellQuote((relative.string().starts_with("..") ? path : relative).string());
}

void printField(std::string_view name, const std::string& value) {
  if (!value.empty()) fmt::print("{:<12}{}\n", name, printable(value));
}

Document variantsJson(const std::vector<Variant>& variants, const char* nameField) {
  Document json = Document::array();
  for (const Variant& variant : variants) {
    json.push_back(
        {{nameField, variant.name}, {"verdict", nameOf(variant.verdict)}, {"same_failure", variant.failsAlike}});
  }
  return json;
}

}  // namespace

void printJson(const Document& document) { fmt::print("{}\n", dumpJson(document, 2)); }

namespace {

// The user's own. What another operator has computed is known by its line.
std::map<std::string, std::string> namesOfInputs(const Bug& bug, bool shortensPaths) {
  std::map<std::string, std::string> names;
  for (const Input& input : bug.program.graph().inputs) {
    const auto found = bug.source.find(input.name);
    if (found == bug.source.end()) continue;
    const SourcePlace& place = found->second;
    names[input.name] = place.file.empty()
                            ? place.name
                            : fmt::format("from {}:{}", shortensPaths ? shown(place.file) : place.file, place.line);
  }
  return names;
}

void printSource(const Bug& bug) {
  std::string_view label = "source";
  for (const Node& node : bug.program.graph().nodes) {
    const auto found = bug.source.find(node.results.front());
    if (found == bug.source.end()) continue;
    const SourcePlace& place = found->second;
    printField(std::exchange(label, ""), fmt::format("{} at {}:{}{}", node.op, shown(place.file), place.line,
                                                     place.name.empty() ? "" : ", in " + place.name));
  }
  for (const auto& [input, name] : namesOfInputs(bug, true)) printField("", fmt::format("{} is {}", input, name));
}

}  // namespace

Document findingJson(const Outcome& outcome, const std::string& signature, const TargetSpec& target) {
  Document json{{"verdict", nameOf(outcome.verdict)}, {"signature", signature}, {"message", outcome.message}};
  if (outcome.mismatch) json["kind"] = nameOf(outcome.mismatch->kind);
  json["target"] = target.name;
  if (!outcome.stage().empty()) json["stage"] = outcome.stage();
  return json;
}

Document rankingJson(const Finding& bug) {
  if (!bug.outcome.isBug()) return Document::object();
  const Ranking ranking = rankingOf(bug);
  return {{"priority", nameOf(ranking.priority)}, {"priority_reason", ranking.reason}};
}

Document bisectionJson(const Bisection& bisection) {
  Document json = Document::object();
  const auto add = [&](const char* name, const std::string& value) {
    if (!value.empty()) json[name] = value;
  };
  add("first_stage", bisection.stage);
  add("culprit", bisection.culprit);
  add("workaround", bisection.workaround);
  for (const auto& [file, function, line, evidence] : bisection.suspects)
    json["suspects"].push_back({{"file", file}, {"function", function}, {"line", line}, {"evidence", evidence}});
  for (const MapRow& row : bisection.map) json["map"][row.respect] = {{"fails", row.failing}, {"passes", row.passing}};
  if (!bisection.ablation.empty()) json["ablation"] = variantsJson(bisection.ablation, "setting");
  if (!bisection.releases.empty()) json["releases"] = variantsJson(bisection.releases, "version");
  add("first_bad", bisection.firstBad());
  add("first_fixed", bisection.firstFixed());
  return json;
}

Document bugJson(const Bug& bug, const Workdir& workdir) {
  const BugFiles files = workdir.bug(bug.id);
  Document json{{"id", bug.id}};
  json.update(findingJson(bug.outcome, bug.signature, bug.target));
  const KnownBug* known = bug.cause.known;
  json["known"] = known != nullptr;
  if (known != nullptr) json["known_as"] = known->name;
  if (known != nullptr && !known->report.empty()) json["public_report"] = known->report;
  json.update(rankingJson(bug));
  json["standing"] = nameOf(statusOf(bug));
  if (bug.mark.status == kReported) json["reported_at"] = bug.mark.reference;
  if (bug.mark.status == kDuplicate) json["duplicate_of"] = bug.mark.reference;
  if (!bug.listedUnder.empty()) json["duplicate_of"] = bug.listedUnder;
  if (!bug.sameCause.empty()) json["same_cause"] = bug.sameCause;
  if (bug.provenance)
    json.update({{"seed", bug.provenance->seed}, {"options", boost::trim_copy(bug.provenance->options)}});
  if (bug.provenance && !bug.provenance->generator.empty()) json["generator"] = bug.provenance->generator;
  json.update({{"hits", bug.hits},
               {"repeat_rate", bug.repeatRate},
               {"ops_before", bug.opsBefore},
               {"ops_after", bug.program.operators().size()},
               {"minimized", bug.reduced},
               {"environment", bug.environment},
               {"first_seen", bug.firstSeen},
               {"last_seen", bug.lastSeen},
               {"graph", files.graph},
               {"repro", files.repro},
               {"report", files.report}});
  if (bug.target.can().runsInPython)
    json.update({{"python", bug.target.python}, {"backend", bug.target.settings.backend}});
  if (bug.program.script() != nullptr) json.erase("graph");
  if (bug.repro.fails) json["repro_fails"] = *bug.repro.fails;
  // Where a process has died, or a backend has raised, the failure itself names no stage.
  if (!bug.bisection.stage.empty() && (bug.outcome.stage().empty() || bug.bisection.stage == "backend"))
    json["stage"] = bug.bisection.stage;
  json.update(bisectionJson(bug.bisection));
  if (!bug.scriptWorkaround.empty()) json.update({{"workaround", bug.scriptWorkaround}, {"workaround_proved", true}});
  if (bug.source.empty()) return json;
  json["source"] = bug.sourceLines();
  for (const SourcePlace& place : bug.sourceOfOperators()) json["modules"].push_back(place.name);
  for (const auto& [input, name] : namesOfInputs(bug, false)) json["input_names"][input] = name;
  return json;
}

Document bugsJson(const std::vector<Bug>& bugs, const Workdir& workdir) {
  Document json = Document::array();
  for (const Bug& bug : bugs) json.push_back(bugJson(bug, workdir));
  return json;
}

size_t terminalWidth(int descriptor) {
  winsize size{};
  if (ioctl(descriptor, TIOCGWINSZ, &size) != 0) return 0;
  return size.ws_col >= 20 ? size.ws_col : 80;
}

void printTable(const std::vector<std::vector<std::string>>& rows) {
  std::vector<size_t> widths(rows.front().size());
  for (const auto& row : rows) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  const size_t limit = terminalWidth(STDOUT_FILENO);
  for (const auto& row : rows) {
    std::string line;
    for (size_t i = 0; i < row.size(); ++i) line += fmt::format("{:<{}}  ", row[i], widths[i]);
    line.erase(line.find_last_not_of(' ') + 1);
    if (limit == 0 || line.size() <= limit) {
      fmt::print("{}\n", line);
      continue;
    }
    line.erase(line.find_last_not_of(' ', line.size() - row.back().size() - 1) + 1);
    fmt::print("{}\n", abbreviate(line, limit));
    if (&row != &rows.front()) fmt::print("  {}\n", abbreviate(row.back(), limit - 2));
  }
}

void printBugTable(std::vector<Bug> bugs, const Workdir& workdir) {
  const auto isLow = [](const Bug& bug) {
    return rankingOf(bug).priority == Priority::Low && statusOf(bug) != BugStatus::CameBack;
  };
  const size_t folded = std::ranges::all_of(bugs, isLow) ? 0 : std::erase_if(bugs, isLow);
  std::vector<std::vector<std::string>> rows{{"ID", "PRIORITY", "IN", "VERDICT", "HITS", "OPS", "PROGRAM", "MESSAGE"}};
  for (const Bug& bug : bugs) {
    const std::string culprit = bug.outcome.stage() == kEagerStage ? std::string(kEagerStage) : bug.target.compiler();
    const BugStatus status = statusOf(bug);
    rows.push_back(
        {bug.id, std::string(nameOf(rankingOf(bug).priority)), culprit,
         bug.outcome.label() + (status == BugStatus::New ? "" : fmt::format(", {}", nameOf(status))),
         std::to_string(bug.hits), fmt::format("{}{}", bug.program.operators().size(), bug.reduced ? "" : "*"),
         abbreviate(fmt::to_string(fmt::join(bug.program.operators(), bug.program.script() != nullptr ? "; " : " ")),
                    kOperatorsInTable) +
             (bug.sameCause.empty() ? "" : fmt::format(" (+{})", bug.sameCause.size())),
         abbreviate(printable(bug.outcome.message), 120)});
  }
  printTable(rows);
  if (folded > 0) fmt::print("and {} of low priority: {}\n", folded, commandLine("list --priority low", workdir));
  if (!std::ranges::all_of(bugs, &Bug::reduced)) {
    fmt::print("* not fully minimized yet; the next campaign on that target goes on with it\n");
  }
  if (std::ranges::any_of(bugs, [](const Bug& bug) { return !bug.sameCause.empty(); }))
    fmt::print("(+N) so many other programs have the same cause; show names them\n");
}

std::string spelledStatus(const Bug& bug) {
  const BugStatus status = statusOf(bug);
  if (!bug.listedUnder.empty()) return fmt::format("listed under {}, which has the same cause", bug.listedUnder);
  if (status == BugStatus::Duplicate) return "duplicate of " + bug.mark.reference;
  if (status == BugStatus::Reported) return "reported at " + bug.mark.reference;
  return fmt::format("{}{}", nameOf(status), bug.mark.status == kReported ? "; reported at " + bug.mark.reference : "");
}

void printBisection(const Bisection& bisection, bool withAblation) {
  printField("stage", bisection.stage + (bisection.culprit.empty() ? "" : fmt::format(" ({})", bisection.culprit)));
  std::string_view label = "suspects";
  for (const auto& [file, function, line, evidence] : bisection.suspects)
    printField(std::exchange(label, ""), fmt::format("{}:{} {} ({})", file, line, function, evidence));
  printField("workaround", bisection.spelledWorkaround());
  const auto printVariants = [](std::string_view name, const std::vector<Variant>& variants) {
    for (const Variant& variant : variants)
      printField(std::exchange(name, ""), fmt::format("{}: {}", variant.name, variant.result()));
  };
  if (withAblation) printVariants("ablation", bisection.ablation);
  printVariants("releases", bisection.releases);
  printField("first bad", bisection.firstBad());
  printField("first fixed", bisection.firstFixed());
}

void printNotes(const std::vector<std::string>& notes) {
  for (const std::string& note : notes) printField("note", note);
}

void printBug(const Bug& bug, const Workdir& workdir, const std::vector<std::string>& notes) {
  const BugFiles files = workdir.bug(bug.id);
  const auto version = bug.environment.find("torch");
  fmt::print("{}: {} on {}{}\n{}\n\n{}\n", bug.id, bug.outcome.label(), bug.target.compiler(),
             version == bug.environment.end() ? "" : " " + version->second, printable(bug.outcome.message),
             plainText(bug.program.text()));
  const Ranking ranking = rankingOf(bug);
  printField("priority", fmt::format("{}: {}", nameOf(ranking.priority), ranking.reason));
  printField("signature", bug.signature);
  if (statusOf(bug) != BugStatus::Known) printField("standing", spelledStatus(bug));
  printField("same cause", fmt::format("{}{}", fmt::join(bug.sameCause | std::views::take(kCasesShown), " "),
                                       bug.sameCause.size() > kCasesShown ? " ... (--json has all)" : ""));
  if (const KnownBug* known = bug.cause.known) {
    printField("known", fmt::format("{} ({})", known->title, known->name));
    printField("reported", known->report);
  }
  printSource(bug);
  Bisection bisection = bug.bisection.stage.empty() ? Bisection{bug.outcome.stage()} : bug.bisection;
  if (!bug.scriptWorkaround.empty()) bisection.workaround.clear();
  printBisection(bisection, false);
  if (!bug.scriptWorkaround.empty()) printField("workaround", bug.scriptWorkaround + " (proved on your script)");
  printField("operators", fmt::format("{}, from {}{}", bug.program.operators().size(), bug.opsBefore,
                                      bug.reduced ? "" : " (not fully minimized yet)"));
  printField("seen", fmt::format("{}, first at {}; repeats in {:.0f}% of tries", countOf(bug.hits, "time"),
                                 bug.firstSeen, 100 * bug.repeatRate));
  if (bug.provenance)
    printField("found by", fmt::format("fuzz --seed {}{}", bug.provenance->seed, bug.provenance->options));
  if (bug.provenance) printField("generator", bug.provenance->generator);
  if (bug.program.script() == nullptr) printField("graph", shown(files.graph));
  printField("repro", shown(files.repro) +
                          (bug.repro.fails == false ? " (it did not fail by itself in a fresh interpreter)" : ""));
  printField("report",
             shown(files.report) + (bug.program.isPrivate() ? " (without the script, which may be private)" : ""));
  if (fs::exists(files.privateScript)) printField("private", shown(files.privateScript) + " has your own names");
  if (!bug.otherPrograms.empty())
    printField("also", fmt::format("{}, as also-*.graph beside these",
                                   countOf(bug.otherPrograms.size(), "other minimal program")));
  if (fs::exists(files.latest))
    printField("latest", shown(files.latest) + " has the new versions of files that were edited");
  printNotes(notes);
  const std::string python = bug.target.can().runsInPython        ? bug.target.python
                             : bug.outcome.stage() == kEagerStage ? pythonForRelease(bundledRelease())
                                                                  : "python3";
  const std::string again =
      bug.program.script() != nullptr ? "triage " + shown(files.repro) : "run " + shown(files.graph);
  printNextSteps({{fmt::format("{} {}", shellQuote(python), shown(files.repro)), ""},
                  {commandLine(fmt::format("{} {}", again, bug.target.options())), ""},
                  {commandLine("report " + bug.id, workdir), ""}});
}

std::string commandLine(const std::string& arguments) {
  const char* wrapper = std::getenv("TENSIFT_COMMAND");
  return fmt::format("{} {}", shellQuote(wrapper != nullptr ? wrapper : program_invocation_name), arguments);
}

std::string commandLine(const std::string& arguments, const Workdir& workdir) {
  const bool isDefault = workdir.root() == Workdir(Options().workdir).root();
  return commandLine(isDefault ? arguments : fmt::format("{} --workdir {}", arguments, shown(workdir.root())));
}

void printNextSteps(const std::vector<std::pair<std::string, std::string>>& commandsAndPurposes) {
  size_t width = 0;
  for (const auto& step : commandsAndPurposes) width = std::max(width, step.first.size());
  fmt::print("\nNext:\n");
  for (const auto& [command, purpose] : commandsAndPurposes) {
    fmt::print("  {}\n", purpose.empty() ? command : fmt::format("{:<{}}  # {}", command, width, purpose));
  }
}

}  // namespace tensift
