#pragma once

#include <set>

#include "fuzz/around/neighbours.h"
#include "graph/ir/program.h"
#include "support/random.h"
#include "targets/supervised_target.h"

namespace tensift {

// Chooses which variants of a program to try next: each kind of change once before any twice. It walks on from the
// variants that still show the bug, since one that differs in many ways tests a fix in all of them at once.
class Neighbourhood {
 public:
  struct Variant {
    Program program;
    std::string respect;
    std::string change;
    // The number of changes from the program itself.
    int distance = 1;
  };

  Neighbourhood(const Program& centre, NeighbourOrders orders);

  // None twice, and with `staysNear` those of one change first. Empty once no new one turns up.
  std::vector<Variant> take(size_t count, bool staysNear);
  void noteFailing(const Variant& variant);
  // Respects in which variants keep to the code at fault come first. One that does so and passes may be a single change
  // from failing, so it is changed further now and then.
  void noteReach(const Variant& variant, bool reaches, bool passes);

  // Without the fix.
  void noteOutcome(const Variant& variant, bool fails);

 private:
  std::vector<Neighbour> neighboursOf(const Program& parent, size_t tries);
  double weightOf(const std::string& respect);
  void gather(const Variant& parent, size_t tries);

  NeighbourOrders orders_;
  Random random_;
  SupervisedTarget maker_;
  // The program itself first.
  std::vector<Variant> parents_;
  std::vector<Variant> nearMisses_;
  std::vector<Variant> waiting_;
  std::set<std::string> seen_;
  std::map<std::string, double> timesTried_;
  // By respect: how many variants have reached that code, and how many have not.
  std::map<std::string, std::array<double, 2>> reach_;
  // By respect, how many variants have failed and passed.
  std::map<std::string, std::array<double, 2>> outcomes_;
};

}  // namespace tensift
