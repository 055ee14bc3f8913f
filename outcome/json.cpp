#include "outcome/json.h"

#include <algorithm>
#include <stdexcept>

#include "graph/text/text.h"
#include "support/files.h"
#include "support/text.h"

namespace tensift {
namespace {

constexpr auto kRoleNames = std::to_array<std::string_view>({"output", "gradient", "input"});

template <typename Enum, typename Names>
Enum named(const Names& names, const Json& json) {
  const auto found = std::ranges::find(names, json.get<std::string>());
  if (found == names.end()) throw std::invalid_argument("unknown name " + json.dump());
  return static_cast<Enum>(found - names.begin());
}

// What a worker sends may have been damaged by the program that it ran.
void require(bool holds, const char* otherwise) {
  if (!holds) throw std::invalid_argument(otherwise);
}

// One or a list. The library would cast a float, which is undefined if it does not fit.
const Json& integers(const Json& json) {
  require(std::ranges::all_of(json, &Json::is_number_integer), "a number that is no integer");
  return json;
}
const Json& integers(Json&& temporary) = delete;

Json slotJson(const Slot& slot) {
  Json json{{"role", kRoleNames[static_cast<size_t>(slot.role)]}, {"call", slot.call}, {"index", slot.index}};
  if (slot.isUneven) json["uneven"] = true;
  return json;
}

Slot slotFrom(const Json& json) {
  return {named<Slot::Role>(kRoleNames, json.at("role")), integers(json.at("call")), integers(json.at("index")),
          json.value("uneven", false)};
}

Shape checkedShape(Shape shape) {
  double elements = 1;
  for (const int64_t size : shape) elements *= size < 0 ? INFINITY : std::max(1.0, static_cast<double>(size));
  require(elements < 0x1p62, "an impossible shape");
  return shape;
}

std::vector<Cell> cellsFrom(const Json& tensor) {
  if (tensor.contains("cells")) return integers(tensor["cells"]);
  const std::string bytes = readFile(tensor.at("cells_file").get<std::string>());
  std::vector<Cell> cells(bytes.size() / sizeof(Cell));
  bytes.copy(reinterpret_cast<char*>(cells.data()), cells.size() * sizeof(Cell));
  return cells;
}

}  // namespace

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Excerpt, shape, start, eager, compiled, wrong)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SuspectedPlace, file, function, line, evidence)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(IrExcerpt, title, language, text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MapRow, respect, failing, passing)

void to_json(Json& json, const Tensor& tensor) {
  json = {{"dtype", info(tensor.type.dtype).name},
          {"shape", tensor.type.shape},
          {"sparse", tensor.type.sparse},
          {"strides", tensor.strides},
          {"cells", tensor.cells}};
}

void from_json(const Json& json, Tensor& tensor) {
  tensor = {{parseDType(json.at("dtype").get<std::string>()).value(), checkedShape(integers(json.at("shape"))),
             json.at("sparse")},
            cellsFrom(json),
            json.contains("strides") ? integers(json["strides"]).get<Shape>() : Shape{}};
}

void to_json(Json& json, const Failure& failure) {
  json = {{"type", failure.type},   {"message", failure.message},          {"frame", failure.frame},
          {"stage", failure.stage}, {"process_died", failure.processDied}, {"trace", failure.trace}};
  if (failure.isUneven) json["uneven"] = true;
}

void from_json(const Json& json, Failure& failure) {
  failure = {.type = json.at("type"),
             .message = plainText(json.at("message")),
             .frame = json.at("frame"),
             .stage = json.at("stage"),
             .trace = plainText(json.at("trace")),
             .processDied = json.value("process_died", false),
             .isUneven = json.value("uneven", false),
             .traits = json.value("traits", std::vector<std::string>())};
}

void to_json(Json& json, const Outcome& outcome) {
  json = {{"verdict", nameOf(outcome.verdict)}, {"message", outcome.message}, {"eager_rejects", outcome.eagerRejects}};
  if (outcome.failure) json["failure"] = *outcome.failure;
  if (!outcome.steps.empty()) json["steps"] = outcome.steps;
  if (outcome.blame) json["blame"] = {{"pass", outcome.blame->pass}, {"rewrite", outcome.blame->rewrite}};
  if (outcome.isScriptsOwn) json["scripts_own"] = true;
  if (!outcome.refusal.empty()) json["refusal"] = outcome.refusal;
  if (!outcome.ir.empty()) json["ir"] = outcome.ir;
  if (!outcome.reached.empty()) json["reached"] = outcome.reached;
  if (const auto& mismatch = outcome.mismatch) {
    json["mismatch"] = {
        {"kind", nameOf(mismatch->kind)}, {"slot", slotJson(mismatch->slot)},         {"rtol", mismatch->rtol},
        {"atol", mismatch->atol},         {"eager_at_fault", mismatch->eagerAtFault}, {"faint", mismatch->isFaint}};
    if (mismatch->contradictsSlope) json["mismatch"]["contradicts_slope"] = true;
    if (mismatch->error > 0) json["mismatch"]["error"] = mismatch->error;
    if (!mismatch->excerpt.eager.empty()) json["mismatch"]["excerpt"] = mismatch->excerpt;
    // As cells, because JSON has no NaN.
    for (size_t i = 0; mismatch->evidence && i < mismatch->evidence->size(); ++i) {
      json["mismatch"]["evidence"].push_back(realCell((*mismatch->evidence)[i]));
    }
  }
}

void from_json(const Json& json, Outcome& outcome) {
  outcome = {named<Verdict>(kVerdictNames, json.at("verdict")), json.at("message"), {}, {}, json.at("eager_rejects")};
  outcome.steps = json.value("steps", std::vector<std::string>());
  if (json.contains("blame")) outcome.blame = {json["blame"].at("pass"), json["blame"].at("rewrite")};
  outcome.ir = json.value("ir", "");
  outcome.reached = json.value("reached", Reached());
  outcome.refusal = json.value("refusal", "");
  outcome.isScriptsOwn = json.value("scripts_own", false);
  if (json.contains("failure")) outcome.failure = json["failure"].get<Failure>();
  if (json.contains("mismatch")) {
    const Json& mismatch = json["mismatch"];
    outcome.mismatch = {named<Kind>(kKindNames, mismatch.at("kind")),
                        slotFrom(mismatch.at("slot")),
                        mismatch.at("rtol"),
                        mismatch.at("atol"),
                        mismatch.at("eager_at_fault"),
                        mismatch.value("faint", false),
                        mismatch.value("error", 0.0)};
    outcome.mismatch->contradictsSlope = mismatch.value("contradicts_slope", false);
    if (const auto excerpt = mismatch.find("excerpt"); excerpt != mismatch.end()) {
      for (const char* field : {"shape", "start", "wrong"}) integers(excerpt->at(field));
      outcome.mismatch->excerpt = *excerpt;
    }
    if (const auto cells = mismatch.find("evidence"); cells != mismatch.end()) {
      integers(*cells);
      outcome.mismatch->evidence = {asReal(cells->at(0)), asReal(cells->at(1)), asReal(cells->at(2))};
    }
    const Excerpt& excerpt = outcome.mismatch->excerpt;
    require(excerpt.eager.empty() || elementCount(checkedShape(excerpt.shape)) > 0, "an excerpt of nothing");
  }
  require(!outcome.isBug() || outcome.failure || outcome.mismatch, "a bug without a failure or a mismatch");
}

void to_json(Json& json, const Variant& variant) {
  json = {{"name", variant.name}, {"verdict", nameOf(variant.verdict)}, {"fails_alike", variant.failsAlike}};
}

void from_json(const Json& json, Variant& variant) {
  variant = {json.at("name"), named<Verdict>(kVerdictNames, json.at("verdict")), json.at("fails_alike")};
}

void to_json(Json& json, const Bisection& bisection) {
  json = {{"stage", bisection.stage},          {"culprit", bisection.culprit},   {"workaround", bisection.workaround},
          {"ablation", bisection.ablation},    {"releases", bisection.releases}, {"cure", bisection.cure},
          {"bystanders", bisection.bystanders}};
  if (!bisection.enablers.empty()) json["enablers"] = bisection.enablers;
  if (!bisection.suspects.empty()) json["suspects"] = bisection.suspects;
  if (!bisection.excerpt.text.empty()) json["excerpt"] = bisection.excerpt;
  if (!bisection.map.empty()) json["map"] = bisection.map;
}

void from_json(const Json& json, Bisection& bisection) {
  bisection = {json.at("stage"), json.at("culprit"), json.at("workaround"), json.at("ablation"), json.at("releases")};
  bisection.cure = json.value("cure", "");
  bisection.bystanders = json.value("bystanders", std::vector<std::string>());
  bisection.enablers = json.value("enablers", std::vector<std::string>());
  bisection.suspects = json.value("suspects", std::vector<SuspectedPlace>());
  bisection.excerpt = json.value("excerpt", IrExcerpt());
  bisection.map = json.value("map", std::vector<MapRow>());
}

void to_json(Json& json, const RunOverrides& overrides) {
  json = {{"stop_after", overrides.stopAfter},
          {"without", overrides.without},
          {"keywords", overrides.keywords},
          {"forks", overrides.forks},
          {"builds_quickly", overrides.shortcut >= Shortcut::QuickBuild},
          {"enters_late", overrides.shortcut >= Shortcut::LateEntry},
          {"limits_reruns", overrides.limitsReruns},
          {"ir", overrides.dumpsIr},
          {"traces_lines", overrides.tracesLines},
          {"setup", overrides.setup}};
}

void from_json(const Json& json, RunOverrides& overrides) {
  overrides = {.stopAfter = json.at("stop_after"),
               .without = json.at("without"),
               .keywords = json.at("keywords"),
               .forks = json.at("forks"),
               .shortcut = json.at("enters_late")      ? Shortcut::LateEntry
                           : json.at("builds_quickly") ? Shortcut::QuickBuild
                                                       : Shortcut::None,
               .limitsReruns = json.at("limits_reruns"),
               .dumpsIr = json.at("ir"),
               .tracesLines = json.at("traces_lines"),
               .setup = json.at("setup")};
}

void to_json(Json& json, const Script& script) {
  json = {{"source", script.source},
          {"origin", script.origin},
          {"directory", script.directory},
          {"arguments", script.arguments}};
  json.update({{"constructs", script.constructs},
               {"operators", script.operators},
               {"uses", script.uses},
               {"data", script.data},
               {"private", script.isPrivate},
               {"private_source", script.privateSource}});
}

void from_json(const Json& json, Script& script) {
  script = {json.at("source"), json.at("origin"), json.at("directory"), json.at("arguments")};
  script.constructs = json.value("constructs", script.constructs);
  script.operators = json.value("operators", script.operators);
  script.uses = json.value("uses", script.uses);
  script.data = json.value("data", script.data);
  script.isPrivate = json.value("private", false);
  script.privateSource = json.value("private_source", "");
}

void to_json(Json& json, const Program& program) {
  json = program.script() != nullptr ? Json(*program.script()) : Json(program.text());
}

void from_json(const Json& json, Program& program) {
  program = json.is_object() ? Program(json.get<Script>()) : Program(parseStoredGraph(json.get<std::string>()));
}

void to_json(Json& json, const SourcePlace& place) {
  json = {{"file", place.file}, {"line", place.line}, {"name", place.name}, {"function", place.function}};
}

void from_json(const Json& json, SourcePlace& place) {
  place = {json.value("file", ""), json.value("line", 0), json.value("name", ""), json.value("function", "")};
}

void to_json(Json& json, const Trace& trace) {
  json = {{"values", trace.values}};
  if (trace.failure) json["failure"] = *trace.failure;
}

void from_json(const Json& json, Trace& trace) {
  trace = {json.at("values").get<Values>()};
  if (json.contains("failure")) trace.failure = json["failure"].get<Failure>();
}

void from_json(const Json& json, RunResult& result) {
  result = {{}, {}, json.value("fallback", "")};
  if (json.contains("failure")) result.failure = json["failure"].get<Failure>();
  for (const Json& item : json.value("observations", Json::array())) {
    result.observations.push_back({slotFrom(item), item.at("tensor").get<Tensor>()});
    const Tensor& tensor = result.observations.back().tensor;
    require(tensor.cells.size() == tensor.type.cellCount(), "a tensor whose values do not fill its shape");
    if (item.contains("aliases"))
      result.observations.back().aliases = integers(item["aliases"]).get<std::vector<size_t>>();
  }
}

}  // namespace tensift
