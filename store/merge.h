#pragma once

#include "store/store.h"

namespace tensift {

struct Absorbed {
  // In the other store, and here.
  std::string givenId;
  std::string id;
  bool hasChanged = false;
};

// Takes in the cases of another store, and answers for each that is listed. Doing it again changes nothing.
std::vector<Absorbed> absorb(Store& store, std::vector<Case> cases);

}  // namespace tensift
