#pragma once

#include <array>
#include <unordered_set>

#include "minimizer/graph/minimizer.h"

namespace tensift {

inline constexpr std::string_view kPlainWrite = "add_";

// The one order of simplicity, most important first. Every accepted step lowers it, so minimizing ends.
using Complexity = std::array<int64_t, 7>;
Complexity complexityOf(const Graph& graph);

// The gate through which every candidate goes.
class Reducer {
 public:
  Reducer(Graph graph, const Subject& subject);

  // Both change when an attempt succeeds.
  const Graph& best() const { return best_; }
  const Values& values() const { return values_; }

  // Takes the candidate if it is simpler, new, treated alike by eager, and still fails.
  bool attempt(Graph candidate);
  // The same for a copy of the best graph after `edit`.
  template <typename Edit>
  bool attemptEdit(const Edit& edit) {
    Graph candidate = best_;
    edit(candidate);
    return attempt(std::move(candidate));
  }

  int gains() const { return gains_; }
  bool valuesMatter() const { return subject_->valuesMatter; }
  std::pair<Shape, Shape> wrongElement() const { return subject_->wrongElement(best_); }
  void askInstead(const Subject& subject) { subject_ = &subject; }

 private:
  const Subject* subject_;
  Graph best_;
  Values values_;
  std::unordered_set<uint64_t> tried_;
  int gains_ = 0;
};

}  // namespace tensift
