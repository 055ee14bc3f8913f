#pragma once

#include <set>

#include "fuzz/around/neighbours.h"
#include "graph/ir/graph.h"
#include "support/random.h"
#include "targets/supervised_target.h"

namespace tensift {

// Chooses which variants of a program to try next: each kind of change once before any twice. It walks on from the
// variants that still show the bug, since one that differs in many ways tests a fix in all of them at once.
class Neighbourhood {
 public:
  struct Variant {
    Graph graph;
    std::string respect;
    std::string change;
    // The number of changes from the program itself.
    int distance = 1;
  };

  Neighbourhood(const Graph& centre, NeighbourOrders orders);

  // None twice, and with `staysNear` those of one change first. Empty once no new one turns up.
  std::vector<Variant> take(size_t count, bool staysNear);
  void noteFailing(const Variant& variant);

 private:
  void gather(const Variant& parent, size_t tries);

  NeighbourOrders orders_;
  Random random_;
  SupervisedTarget maker_;
  // The program itself first.
  std::vector<Variant> parents_;
  std::vector<Variant> waiting_;
  std::set<std::string> seen_;
  std::map<std::string, double> timesTried_;
};

}  // namespace tensift
