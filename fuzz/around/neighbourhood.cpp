#include "fuzz/around/neighbourhood.h"

#include "graph/ir/edit.h"
#include "graph/text/text.h"
#include "targets/builtin/backends.h"

namespace tensift {
namespace {

// If eager dies, these are lost.
constexpr size_t kTriesInRequest = 60;
constexpr size_t kRequestsAtFirst = 12;
constexpr size_t kRequestsInRound = 3;
constexpr int kFurthest = 3;
// In tries of the same change: what a step further away costs, and each try in the same respect.
constexpr double kCostOfDistance = 0.6;
constexpr double kCostOfRespect = 0.05;

}  // namespace

Neighbourhood::Neighbourhood(const Graph& centre, NeighbourOrders orders)
    : orders_(std::move(orders)), random_(orders_.seed), maker_(generatingTarget()), parents_{{centre, "", "", 0}} {
  renumber(parents_.front().graph);
  seen_.insert(printGraph(parents_.front().graph));
  for (size_t i = 0; i < kRequestsAtFirst; ++i) gather(parents_.front(), kTriesInRequest);
}

void Neighbourhood::gather(const Variant& parent, size_t tries) {
  orders_.parent = printGraph(parent.graph);
  orders_.seed = random_.bits();
  orders_.tries = tries;
  const auto answer = maker_.request({{"do", "neighbours"}, {"orders", orders_}}, maker_.spec().timeoutSeconds);
  for (const Neighbour one : answer.index() == 0 ? std::get<0>(answer) : Json::array()) {
    if (seen_.insert(one.text).second)
      waiting_.push_back({parseGraph(one.text), one.respect, one.change, parent.distance + 1});
  }
}

std::vector<Neighbourhood::Variant> Neighbourhood::take(size_t count) {
  for (size_t i = 0; i < kRequestsInRound; ++i) gather(random_.pick(parents_), kTriesInRequest / 2);
  random_.shuffle(waiting_);
  const auto costOf = [&](const Variant& one) {
    return timesTried_[one.respect + one.change] + (kCostOfDistance * one.distance) +
           (kCostOfRespect * timesTried_[one.respect]);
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
  constexpr size_t kMostWaiting = 2000;
  waiting_.resize(std::min(waiting_.size(), kMostWaiting));
  return taken;
}

void Neighbourhood::noteFailing(const Variant& variant) {
  if (variant.distance < kFurthest) parents_.push_back(variant);
}

}  // namespace tensift
