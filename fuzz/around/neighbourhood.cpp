#include "fuzz/around/neighbourhood.h"

#include <cmath>

#include "graph/ir/edit.h"
#include "graph/text/text.h"
#include "targets/builtin/backends.h"
#include "worker/python_tools.h"

namespace tensift {
namespace {

// If eager dies, these are lost.
constexpr size_t kTriesInRequest = 60;
constexpr size_t kRequestsAtFirst = 12;
constexpr size_t kRequestsInRound = 8;
constexpr size_t kMostFurtherSteps = 3;
constexpr size_t kMostWaiting = 2000;
// Beside that of a change which has been tried before: the cost of each try in the same respect, and of a step further
// from the program; and the gain of such a step, for the first few.
constexpr double kCostOfRespect = 0.05;
constexpr double kCostOfDistance = 2;
constexpr double kGainOfDistance = 0.5;
constexpr int kFurthestGain = 6;
// Of a respect none of whose variants has reached the code at fault.
constexpr double kCostOfStraying = 1;

Program withText(const Program& parent, const std::string& text) {
  if (parent.script() == nullptr) return parseGraph(text);
  Script script = *parent.script();
  script.source = text;
  // These would make it the parent's bug, whatever it does.
  script.constructs.clear();
  script.uses.clear();
  script.privateSource.clear();
  return script;
}

}  // namespace

Neighbourhood::Neighbourhood(const Program& centre, NeighbourOrders orders)
    : orders_(std::move(orders)), random_(orders_.seed), maker_(generatingTarget()), parents_{{centre, "", "", 0}} {
  Graph graph = centre.graph();
  renumber(graph);
  seen_.insert(centre.script() != nullptr ? centre.text() : printGraph(graph));
  for (size_t i = 0; i < kRequestsAtFirst; ++i) gather(parents_.front(), kTriesInRequest);
}

std::vector<Neighbour> Neighbourhood::neighboursOf(const Program& parent, size_t tries) {
  if (parent.script() != nullptr) {
    std::vector<Neighbour> all = callPythonTool("reduce.variants.neighbours", {{"source", parent.script()->source}});
    random_.shuffle(all);
    all.resize(std::min(all.size(), tries));
    return all;
  }
  orders_.parent = printGraph(parent.graph());
  orders_.seed = random_.bits();
  orders_.tries = tries;
  const auto answer = maker_.request({{"do", "neighbours"}, {"orders", orders_}}, maker_.spec().timeoutSeconds);
  return answer.index() == 0 ? std::get<0>(answer) : Json::array();
}

void Neighbourhood::gather(const Variant& parent, size_t tries) {
  for (const Neighbour& one : neighboursOf(parent.program, tries)) {
    if (seen_.insert(one.text).second)
      waiting_.push_back({withText(parent.program, one.text), one.respect, one.change, parent.distance + 1});
  }
}

std::vector<Neighbourhood::Variant> Neighbourhood::take(size_t count, bool staysNear) {
  // The later of two is mostly the further one.
  for (size_t i = 0; i < kRequestsInRound; ++i)
    gather(parents_[std::max(random_.below(parents_.size()), random_.below(parents_.size()))], kTriesInRequest / 3);
  if (!nearMisses_.empty()) gather(random_.pick(nearMisses_), kTriesInRequest / 3);
  random_.shuffle(waiting_);
  const auto costOf = [&](const Variant& one) {
    const auto [reached, strayed] = reach_[one.respect];
    return (kCostOfStraying * strayed / (reached + strayed + 1)) +
           std::log2(1 + timesTried_[one.respect + one.change]) +
           (kCostOfRespect * timesTried_[one.respect] / weightOf(one.respect)) +
           (staysNear ? kCostOfDistance * one.distance : -kGainOfDistance * std::min(one.distance, kFurthestGain));
  };
  std::vector<Variant> taken;
  while (taken.size() < count && !waiting_.empty()) {
    const auto next = std::ranges::min_element(waiting_, {}, costOf);
    ++timesTried_[next->respect + next->change];
    ++timesTried_[next->respect];
    taken.push_back(std::move(*next));
    std::iter_swap(next, waiting_.end() - 1);
    waiting_.pop_back();
  }
  waiting_.resize(std::min(waiting_.size(), kMostWaiting));
  return taken;
}

// Where the bug comes and goes, so may its fix. Where it always stays or always goes, a few variants tell all.
double Neighbourhood::weightOf(const std::string& respect) {
  const auto [failed, passed] = outcomes_[respect];
  const double share = (failed + 1.0) / (failed + passed + 2);
  return 4 * share * (1 - share);
}

void Neighbourhood::noteOutcome(const Variant& variant, bool fails) { ++outcomes_[variant.respect][fails ? 0 : 1]; }

void Neighbourhood::noteFailing(const Variant& variant) {
  // A change that does not matter would make all its descendants slower to compile.
  if (variant.program.length() <= parents_.front().program.length() + kMostFurtherSteps &&
      random_.chance(weightOf(variant.respect)))
    parents_.push_back(variant);
}

void Neighbourhood::noteReach(const Variant& variant, bool reaches, bool passes) {
  ++reach_[variant.respect][reaches ? 0 : 1];
  if (reaches && passes) nearMisses_.push_back(variant);
}

}  // namespace tensift
