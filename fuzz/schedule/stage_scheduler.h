#pragma once

#include <array>
#include <string>

#include "support/random.h"

namespace tensift {

// Chooses how far Inductor takes a program, by what each stage has lately been yielding for its cost.
class StageScheduler {
 public:
  std::string choose(Random& random) const;
  // New coverage counts for 1.
  void note(const std::string& stopAfter, double yield);

 private:
  std::array<double, 3> yields_{1, 1, 1};
};

}  // namespace tensift
