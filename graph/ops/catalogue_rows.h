#pragma once

#include "graph/ops/catalogue.h"

// The rows of the catalogue, in the files rows_*.cpp.
namespace tensift {

struct Family {
  std::string_view name;
  std::vector<Operator> rows;
};

constexpr bool kReturnsList = true;
constexpr unsigned kAlgebraic = kComposite | kProportional;

std::vector<Family> pointwiseFamilies();
std::vector<Family> reductionFamilies();
std::vector<Family> movementFamilies();
std::vector<Family> networkFamilies();
std::vector<Family> algebraFamilies();

}  // namespace tensift
