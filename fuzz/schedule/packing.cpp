#include "fuzz/schedule/packing.h"

#include <algorithm>
#include <map>

#include "graph/ir/settings.h"
#include "graph/ops/catalogue.h"
#include "graph/text/text.h"

namespace tensift {
namespace {

// An error, a second compiling or a draw of random numbers would touch the other members.
bool canBePacked(const Graph& graph) {
  const auto isShy = [](const Node& node) {
    const Operator* row = findOperator(node.op);
    return row == nullptr || row->family == "sparse" || (traitsOf(node) & kRandom) != 0;
  };
  return !isCompiledAgain(graph) && std::ranges::none_of(graph.inputs, &Input::isOverwritten) &&
         std::ranges::none_of(graph.nodes, isShy);
}

std::string packKeyOf(const Graph& graph) {
  Graph settings = settingsOf(graph);
  settings.furtherCalls.clear();
  // One input that needs a gradient sends the whole graph down the path for training.
  return printGraph(settings) + (std::ranges::any_of(graph.inputs, &Input::requiresGrad) ? "training" : "") +
         (needsDynamo(graph) ? "dynamo" : "");
}

}  // namespace

std::vector<std::vector<size_t>> indicesInPacks(const std::vector<const Graph*>& graphs,
                                                const std::function<bool(size_t)>& staysAlone, size_t operatorsInPack) {
  struct Room {
    size_t group;
    size_t operators;
  };
  std::vector<std::vector<size_t>> groups;
  std::map<std::string, std::vector<Room>> rooms;
  for (size_t i = 0; i < graphs.size(); ++i) {
    const Graph& graph = *graphs[i];
    const size_t size = graph.nodes.size();
    if (!canBePacked(graph) || staysAlone(i)) {
      groups.push_back({i});
      continue;
    }
    std::vector<Room>& alike = rooms[packKeyOf(graph)];
    auto room = std::ranges::find_if(alike, [&](const Room& one) { return one.operators + size <= operatorsInPack; });
    if (room == alike.end()) {
      room = alike.insert(alike.end(), {groups.size(), 0});
      groups.emplace_back();
    }
    room->operators += size;
    groups[room->group].push_back(i);
  }
  return groups;
}

std::vector<std::vector<Candidate>> groupForPacks(std::vector<Candidate> candidates,
                                                  const std::function<bool(const Candidate&)>& staysAlone,
                                                  size_t operatorsInPack) {
  std::vector<const Graph*> graphs;
  graphs.reserve(candidates.size());
  for (const Candidate& candidate : candidates) graphs.push_back(&candidate.graph);
  const auto isAlone = [&](size_t i) { return candidates[i].isRejected || staysAlone(candidates[i]); };
  std::vector<std::vector<Candidate>> groups;
  for (const std::vector<size_t>& indices : indicesInPacks(graphs, isAlone, operatorsInPack)) {
    std::vector<Candidate>& group = groups.emplace_back();
    for (const size_t i : indices) group.push_back(std::move(candidates[i]));
  }
  return groups;
}

std::vector<std::vector<Candidate>> partsOfCrashedPack(const std::vector<Candidate>& members) {
  // Up to here, halving would save no runs.
  constexpr size_t kFewMembers = 6;
  const size_t size = members.size() > kFewMembers ? (members.size() + 1) / 2 : 1;
  std::vector<std::vector<Candidate>> parts;
  for (size_t i = 0; i < members.size(); ++i) {
    if (i % size == 0) parts.emplace_back();
    parts.back().push_back(members[i]);
  }
  return parts;
}

}  // namespace tensift
