#include "outcome/json.h"

#include <algorithm>
#include <stdexcept>

namespace tensift {
namespace {

constexpr auto kRoleNames = std::to_array<std::string_view>({"output", "gradient", "input"});

template <typename Enum, typename Names>
Enum named(const Names& names, const Json& json) {
  const auto found = std::ranges::find(names, json.get<std::string>());
  if (found == names.end()) throw std::invalid_argument("unknown name " + json.dump());
  return static_cast<Enum>(found - names.begin());
}

Json slotJson(const Slot& slot) {
  return {{"role", kRoleNames[static_cast<size_t>(slot.role)]}, {"call", slot.call}, {"index", slot.index}};
}

Slot slotFrom(const Json& json) {
  return {named<Slot::Role>(kRoleNames, json.at("role")), json.at("call"), json.at("index")};
}

}  // namespace

void to_json(Json& json, const Tensor& tensor) {
  json = {{"dtype", info(tensor.type.dtype).name},
          {"shape", tensor.type.shape},
          {"sparse", tensor.type.sparse},
          {"strides", tensor.strides},
          {"cells", tensor.cells}};
}

void from_json(const Json& json, Tensor& tensor) {
  tensor = {{parseDType(json.at("dtype").get<std::string>()).value(), json.at("shape"), json.at("sparse")},
            json.at("cells"),
            json.value("strides", Shape{})};
}

void to_json(Json& json, const Failure& failure) {
  json = {{"type", failure.type},        {"message", failure.message},          {"frame", failure.frame},
          {"stage", failure.stage},      {"process_died", failure.processDied}, {"trace", failure.trace},
          {"declined", failure.declined}};
}

void from_json(const Json& json, Failure& failure) {
  failure = {json.at("type"),
             json.at("message"),
             json.at("frame"),
             json.at("stage"),
             json.at("trace"),
             json.value("process_died", false),
             json.value("declined", false)};
}

void to_json(Json& json, const Outcome& outcome) {
  json = {{"verdict", nameOf(outcome.verdict)}, {"message", outcome.message}, {"eager_rejects", outcome.eagerRejects}};
  if (outcome.failure) json["failure"] = *outcome.failure;
  if (const auto& mismatch = outcome.mismatch) {
    json["mismatch"] = {
        {"kind", nameOf(mismatch->kind)}, {"slot", slotJson(mismatch->slot)},         {"rtol", mismatch->rtol},
        {"atol", mismatch->atol},         {"eager_at_fault", mismatch->eagerAtFault}, {"faint", mismatch->isFaint}};
  }
}

void from_json(const Json& json, Outcome& outcome) {
  outcome = {named<Verdict>(kVerdictNames, json.at("verdict")), json.at("message"), {}, {}, json.at("eager_rejects")};
  if (json.contains("failure")) outcome.failure = json["failure"].get<Failure>();
  if (json.contains("mismatch")) {
    const Json& mismatch = json["mismatch"];
    outcome.mismatch = {named<Kind>(kKindNames, mismatch.at("kind")),
                        slotFrom(mismatch.at("slot")),
                        mismatch.at("rtol"),
                        mismatch.at("atol"),
                        mismatch.at("eager_at_fault"),
                        mismatch.value("faint", false)};
  }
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
    if (item.contains("aliases")) result.observations.back().aliases = item["aliases"].get<std::vector<size_t>>();
  }
}

}  // namespace tensift
