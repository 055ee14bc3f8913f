#pragma once

#include <map>
#include <string>

#include "corpus/store.h"

namespace tensift {

// Finding the operator at fault takes several runs of torch.compile, and mostly names one that has a stored bug of that
// kind already. This learns which stored bugs are safe to assume.
class Suspects {
 public:
  // Whether the failure may be taken for a stored bug's without a check. Otherwise `noteAnswer` should follow.
  bool explain(const Store& store, const TargetSpec& target, const Graph& graph, const Outcome& outcome);
  void noteAnswer(bool wasRepeat);

 private:
  struct Record {
    int right = 0;
    int wrong = 0;
    int assumed = 0;
  };

  std::map<std::string, Record> records_;
  std::vector<std::string> underCheck_;
};

}  // namespace tensift
