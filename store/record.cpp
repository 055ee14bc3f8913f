#include "store/record.h"

#include "graph/ir/edit.h"
#include "graph/text/text.h"
#include "outcome/json.h"

namespace tensift {
namespace {

// All that describes the failure, and nothing of how often and when it was met.
Json findingOf(const Bug& bug) {
  return {{"signature", bug.signature},
          {"target", bug.target},
          {"environment", bug.environment},
          {"outcome", bug.outcome},
          {"graph", bug.script ? "" : printGraph(bug.graph)},
          {"ops_before", bug.opsBefore},
          {"repeat_rate", bug.repeatRate},
          {"reduced", bug.reduced},
          {"details", detailsOf(bug)}};
}

// Two graphs that differ only in names and seeds are one program.
std::string outlineOf(Graph graph) {
  renumber(graph);
  forEachInput(graph, [](Input& input) { input.seed = 0; });
  return printGraph(graph);
}

// The lower the better. The text only makes the order total.
auto rankOf(Bug bug) {
  bug.formerIds.clear();
  bug.otherPrograms.clear();
  return std::tuple(!bug.reduced, bug.size(), bug.bisection.stage.empty(), -std::ssize(bug.bisection.releases),
                    dumpJson(findingOf(bug)));
}

}  // namespace

Json detailsOf(const Bug& bug) {
  Json details{{"bisection", bug.bisection},
               {"repro", bug.repro.source},
               {"repro_draws_inputs", bug.repro.drawsInputs},
               {"repro_is_flat", bug.repro.isFlat},
               {"repro_allows_rejection", bug.repro.allowsRejection},
               {"collect_env", bug.collectedEnvironment}};
  if (bug.repro.fails) details["repro_fails"] = *bug.repro.fails;
  if (bug.repro.comparesLayouts) details["repro_compares_layouts"] = true;
  if (!bug.formerIds.empty()) details["former_ids"] = bug.formerIds;
  if (!bug.otherPrograms.empty()) details["other_programs"] = bug.otherPrograms;
  if (bug.script) details.update({{"script", *bug.script}, {"operators", bug.scriptOperators}});
  if (!bug.source.empty()) details.update({{"source", bug.source}, {"script_workaround", bug.scriptWorkaround}});
  if (bug.provenance) details.update({{"seed", bug.provenance->seed}, {"options", bug.provenance->options}});
  if (bug.provenance && !bug.provenance->generator.empty()) details["generator"] = bug.provenance->generator;
  return details;
}

void addDetails(Bug& bug, const Json& details) {
  bug.bisection = details.value("bisection", Bisection{});
  bug.repro = {details.value("repro", ""), details.value("repro_draws_inputs", false),
               details.value("repro_is_flat", false), details.value("repro_allows_rejection", false)};
  bug.repro.comparesLayouts = details.value("repro_compares_layouts", false);
  bug.formerIds = details.value("former_ids", std::set<std::string>());
  bug.otherPrograms = details.value("other_programs", std::set<std::string>());
  bug.collectedEnvironment = details.value("collect_env", "");
  if (details.contains("repro_fails")) bug.repro.fails = details["repro_fails"].get<bool>();
  if (details.contains("script")) bug.script = details["script"].get<Script>();
  bug.scriptOperators = details.value("operators", std::vector<std::string>());
  bug.source = details.value("source", SourceMap());
  bug.scriptWorkaround = details.value("script_workaround", "");
  if (details.contains("seed"))
    bug.provenance = {details["seed"], details.at("options"), details.value("generator", "")};
}

void to_json(Json& json, const Bug& bug) {
  json = findingOf(bug);
  json.update({{"hits", bug.hitsByOrigin},
               {"first_seen", bug.firstSeen},
               {"last_seen", bug.lastSeen},
               {"found_at", bug.foundAt},
               {"mark", bug.mark},
               {"retests", bug.retests}});
}

void from_json(const Json& json, Bug& bug) {
  const std::string graph = json.at("graph");
  bug = {.signature = json.at("signature"),
         .target = json.at("target"),
         .environment = json.at("environment"),
         .graph = graph.empty() ? Graph{} : parseStoredGraph(graph),
         .outcome = json.at("outcome"),
         .opsBefore = json.at("ops_before"),
         .repeatRate = json.at("repeat_rate"),
         .reduced = json.at("reduced"),
         .firstSeen = json.at("first_seen"),
         .lastSeen = json.at("last_seen"),
         .hitsByOrigin = json.at("hits"),
         .foundAt = json.at("found_at"),
         .mark = json.at("mark"),
         .retests = json.at("retests")};
  addDetails(bug, json.at("details"));
}

void inherit(Bug& heir, const Bug& other) {
  constexpr size_t kMaxOtherPrograms = 32;
  heir.formerIds.insert(other.formerIds.begin(), other.formerIds.end());
  std::set<std::string> programs = std::exchange(heir.otherPrograms, {});
  programs.insert(other.otherPrograms.begin(), other.otherPrograms.end());
  if (other.reduced && !other.script) programs.insert(printGraph(other.graph));
  std::set<std::string> outlines{outlineOf(heir.graph)};
  for (const std::string& program : programs) {
    if (heir.otherPrograms.size() < kMaxOtherPrograms && outlines.insert(outlineOf(parseStoredGraph(program))).second)
      heir.otherPrograms.insert(program);
  }
}

Bug combined(const Bug& a, const Bug& b) {
  const bool isFirstBetter = rankOf(a) <= rankOf(b);
  Bug bug = isFirstBetter ? a : b;
  const Bug& other = isFirstBetter ? b : a;
  for (const auto& [origin, hits] : other.hitsByOrigin)
    bug.hitsByOrigin[origin] = std::max(bug.hitsByOrigin[origin], hits);
  bug.firstSeen = std::min(a.firstSeen, b.firstSeen);
  bug.lastSeen = std::max(a.lastSeen, b.lastSeen);
  bug.foundAt = std::min(a.foundAt, b.foundAt);
  bug.mark = std::max(a.mark, b.mark);
  bug.retests.insert(other.retests.begin(), other.retests.end());
  inherit(bug, other);
  return bug;
}

}  // namespace tensift
