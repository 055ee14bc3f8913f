#pragma once

#include <functional>
#include <string_view>
#include <vector>

#include "compiler/call.h"

// How each operator decomposes. The rules assume a call that eager accepts.
namespace tensift::compiler {

struct Results {
  Results(const Value& only) : values{only} {}
  Results(const Value& first, const Value& second) : values{first, second} {}
  std::vector<Value> values;
};

using Decomposition = std::function<Results(Call&)>;
using Rules = std::vector<std::pair<std::string_view, Decomposition>>;

Rules pointwiseRules();
Rules reductionRules();
Rules movementRules();
Rules productRules();

// Attention needs it too.
Value softmax(const Value& x, int64_t dim);

}  // namespace tensift::compiler
