#include "targets/batch.h"

#include <fmt/format.h>

#include "graph/ir/edit.h"
#include "graph/ir/settings.h"
#include "graph/text/text.h"
#include "outcome/json.h"

namespace tensift {
namespace {

template <typename Items>
void moveInto(Items& all, Items& more) {
  std::ranges::move(more, std::back_inserter(all));
}

std::string prefixOf(size_t member) { return fmt::format("m{}", member); }

}  // namespace

Graph Pack::joined() const {
  if (members.size() == 1) return members.front();
  Graph whole = settingsOf(members.front());
  for (size_t i = 0; i < members.size(); ++i) {
    Graph member = members[i];
    prefixNames(member, prefixOf(i));
    // By default they go by an output's position, which changes here.
    for (size_t output = 0; whole.backward && output < member.outputs.size(); ++output)
      whole.cotangents.emplace(member.outputs[output], member.unevenCotangent(output));
    moveInto(whole.functions, member.functions);
    moveInto(whole.inputs, member.inputs);
    moveInto(whole.nodes, member.nodes);
    moveInto(whole.outputs, member.outputs);
    whole.furtherCalls.resize(std::max(whole.furtherCalls.size(), member.furtherCalls.size()));
    for (size_t call = 0; call < member.furtherCalls.size(); ++call)
      moveInto(whole.furtherCalls[call], member.furtherCalls[call]);
  }
  return whole;
}

RunResult Pack::partOf(const RunResult& whole, size_t member) const {
  size_t allInputs = 0;
  size_t firstInput = 0;
  size_t firstOutput = 0;
  for (size_t i = 0; i < members.size(); ++i) {
    allInputs += members[i].inputs.size();
    firstInput += i < member ? members[i].inputs.size() : 0;
    firstOutput += i < member ? members[i].outputs.size() : 0;
  }
  const size_t inputs = members[member].inputs.size();
  const size_t outputs = members[member].outputs.size();
  RunResult part{whole.failure, {}, whole.fallback};
  for (const Observation& observation : whole.observations) {
    const bool isOutput = observation.slot.role == Slot::Role::Output;
    const size_t index = observation.slot.index - (isOutput ? firstOutput : firstInput);
    if (index >= (isOutput ? outputs : inputs) || observation.slot.call >= members[member].callCount()) continue;
    Observation& own = part.observations.emplace_back(observation);
    own.slot.index = index;
    if (!observation.aliases) continue;
    std::vector<size_t>& aliases = own.aliases.emplace();
    for (const size_t alias : *observation.aliases) {
      if (alias - firstInput < inputs) aliases.push_back(alias - firstInput);
      if (alias - allInputs - firstOutput < outputs) aliases.push_back(inputs + alias - allInputs - firstOutput);
    }
  }
  return part;
}

std::optional<std::pair<size_t, Graph>> Pack::earnerOf(const Decision& decision) const {
  for (size_t i = 0; i < members.size(); ++i) {
    Graph cut = members[i];
    cut.outputs.clear();
    cut.cotangents.clear();
    size_t length = 0;
    for (const Node& node : members[i].nodes) {
      const std::string name = (members.size() > 1 ? prefixOf(i) : "") + node.results.front();
      // A runner may have put a prefix of its own before it.
      if (std::ranges::none_of(decision.values, [&](const std::string& value) { return value.ends_with(name); }))
        continue;
      for (const std::string& operand : node.operands()) std::erase(cut.outputs, operand);
      cut.outputs.push_back(node.results.front());
      length = &node - members[i].nodes.data() + 1;
    }
    if (length == 0) continue;
    cut.nodes.resize(length);
    removeDeadCode(cut);
    return std::pair(i, std::move(cut));
  }
  return std::nullopt;
}

void to_json(Json& json, const Pack& pack) {
  json = {{"stop_after", pack.stopAfter}, {"without", pack.without}, {"shortcut", pack.shortcut}};
  for (const Graph& member : pack.members) json["members"].push_back(printGraph(member));
}

void from_json(const Json& json, Pack& pack) {
  pack = {{}, json.at("stop_after"), json.at("without"), json.at("shortcut")};
  for (const Json& text : json.at("members")) pack.members.push_back(parseGraph(text.get<std::string>()));
}

void to_json(Json& json, const PackResult& result) {
  json = {{"outcomes", result.outcomes},  {"joint", result.joint}, {"lines", result.lines},
          {"signals", result.signals},    {"focus", result.focus}, {"lowered", result.lowered},
          {"decisions", result.decisions}};
}

void from_json(const Json& json, PackResult& result) {
  result = {json.at("outcomes"), json.at("joint"),   json.at("lines"),    json.at("signals"),
            json.at("focus"),    json.at("lowered"), json.at("decisions")};
}

}  // namespace tensift
