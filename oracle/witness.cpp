#include "oracle/witness.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "graph/catalogue.h"
#include "graph/edit.h"

namespace tensift {
namespace {

// What about a watched value means that its node has no one right answer.
enum class Alarm { Changes, ChangesAsInteger, LeavesResultOpen };

// A value to watch, which is an output of the probed graph.
struct Probe {
  const Node* node;
  Alarm alarm;
};

// One formula for a variance or a product overflows on the square of a huge operand, and another avoids it.
bool leavesResultOpen(const Tensor& operand, unsigned traits) {
  const DType dtype = operand.type.dtype;
  if (!isFloat(dtype)) return false;
  const double limit = std::sqrt(info(isHalf(dtype) ? DType::F32 : dtype).highest) / 2;
  const auto isTrouble = [&](double x) { return std::isfinite(x) ? std::abs(x) > limit : (traits & kFiniteOnly) != 0; };
  return std::ranges::any_of(operand.cells, isTrouble, asReal);
}

bool sameNumbers(const Tensor& a, const Tensor& b) {
  if (a.type.shape != b.type.shape) return false;
  for (size_t i = 0; i < a.cells.size(); ++i) {
    const bool bothNan = std::isnan(a.number(i)) && std::isnan(b.number(i));
    if (a.number(i) != b.number(i) && !bothNan) return false;
  }
  return true;
}

std::vector<Probe> attachProbes(Graph& graph, const std::vector<const Node*>& nodes) {
  std::vector<Probe> probes;
  graph.outputs.clear();
  graph.backward = false;
  const auto watch = [&](const std::string& name, const Node* node, Alarm alarm) {
    graph.outputs.push_back(name);
    probes.push_back({node, alarm});
  };
  NameSet inexact;
  for (const Node* node : nodes) {
    const unsigned traits = traitsOf(*node);
    const bool readsInexact =
        std::ranges::any_of(node->operands(), [&](const auto& name) { return inexact.contains(name); });
    if (readsInexact || traits != kExact) inexact.insert(node->results.begin(), node->results.end());
    // Exact operands cross nothing. What an undefined cast does to them, sampling has shown element by element.
    if (!readsInexact && (traits & kComposite) == 0 && !graph.mutates()) continue;
    if ((traits & kComposite) != 0) {
      for (const std::string& operand : node->operands()) watch(operand, node, Alarm::LeavesResultOpen);
    }
    if ((traits & (kJumps | kCasts)) != 0) {
      for (const std::string& result : node->results)
        watch(result, node, (traits & kJumps) != 0 ? Alarm::Changes : Alarm::ChangesAsInteger);
    }
    if ((traits & (kJumps | kPole)) == 0) continue;
    for (const std::string& operand : node->operands()) {
      // No name in a graph's text has a space.
      const std::string side = fmt::format("probe {}", probes.size());
      graph.nodes.push_back({{side}, "gt", {{"", {Ref{operand}}}, {"", {int64_t{0}}}}});
      watch(side, node, Alarm::Changes);
    }
  }
  return probes;
}

}  // namespace

const Tensor* Witness::tensorOf(size_t run, const Slot& slot) {
  using enum Variation::Mode;
  while (runs_.size() <= run) {
    const size_t next = runs_.size();
    runs_.push_back(rerun_(graph_, {next < 2 ? std::array{Dense, Float64}[next] : Perturbed, next}));
  }
  const Observation* observation = runs_[run].find(slot);
  return observation == nullptr ? nullptr : &observation->tensor;
}

std::vector<const Node*> Witness::nodesBehind(const Slot& slot) const {
  // A write can reach any value through a view, and a gradient passes through the whole graph.
  const bool dependsOnAll = graph_.mutates() || slot.role == Slot::Role::Gradient;
  const NameSet names = slot.role == Slot::Role::Output ? ancestorsOf(graph_, {graph_.outputs[slot.index]}) : NameSet{};
  std::vector<const Node*> nodes;
  for (const Node& node : graph_.nodes) {
    const auto isBehind = [&](const std::string& name) { return names.contains(name); };
    if (dependsOnAll || std::ranges::any_of(node.results, isBehind)) nodes.push_back(&node);
  }
  return nodes;
}

unsigned Witness::traitsBehind(const Slot& slot) const {
  // Gradients add up even where the program only moves data.
  unsigned traits = slot.role == Slot::Role::Gradient ? kRounds : kExact;
  for (const Node* node : nodesBehind(slot)) traits |= traitsOf(*node);
  return traits;
}

std::optional<std::string> Witness::unstableOperatorBehind(const Slot& slot) const {
  Graph probed = graph_;
  const std::vector<Probe> probes = attachProbes(probed, nodesBehind(slot));
  if (probes.empty()) return std::nullopt;
  Witness probing(probed, rerun_);
  for (size_t i = 0; i < probes.size(); ++i) {
    const auto& [node, alarm] = probes[i];
    const Slot watched{Slot::Role::Output, slot.call, i};
    const Tensor* before = probing.dense(watched);
    if (before == nullptr || (alarm == Alarm::ChangesAsInteger && isFloat(before->type.dtype))) continue;
    if (alarm == Alarm::LeavesResultOpen) {
      if (leavesResultOpen(*before, traitsOf(*node))) return node->op;
      continue;
    }
    for (size_t run = 0; run < kPerturbedRuns; ++run) {
      const Tensor* after = probing.perturbed(run, watched);
      if (after != nullptr && !sameNumbers(*before, *after)) return node->op;
    }
  }
  return std::nullopt;
}

}  // namespace tensift
