#pragma once

#include <set>
#include <string>
#include <vector>

#include "graph/ir/graph.h"
#include "support/json.h"

namespace tensift {

// What a user has narrowed the generator to. By default, nothing.
struct GeneratorFilter {
  // Catalogue names, "cond" and "custom".
  std::set<std::string, std::less<>> excluded{};
  // Those that are left were named one by one, so each deserves the same share.
  bool namesOperators = false;
  // Of the data; indices and masks keep theirs. Empty for all.
  std::vector<DType> dtypes{};
  // "KEY=VALUE", for every program.
  std::vector<std::string> options{};
  // A campaign on the in-tree compiler sets this for most programs: real dtypes, and operators that it has rules for.
  bool keepsToRules = false;

  bool allows(const Node& node) const;
  bool allowsFunctionCalls() const;
  bool admits(const Graph& graph) const;
  void setOptionsOf(Graph& graph) const;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(GeneratorFilter, excluded, namesOperators, dtypes, options)

// From the words of the command line. Operators may be given by family. Throws InputError.
GeneratorFilter makeFilter(const std::vector<std::string>& operators, const std::vector<std::string>& excluded,
                           const std::vector<std::string>& dtypes, const std::vector<std::string>& options);

}  // namespace tensift
