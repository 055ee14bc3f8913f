#pragma once

#include "cli/output.h"

namespace tensift {

// How `fuzz --from` ends: what was checked, what was not, and what broke.
struct ModelStatement {
  struct Breakage {
    std::string id;
    std::string label;
    // "FILE:LINE".
    std::set<std::string> lines{};
    // The script shows it as it is.
    bool isScriptsOwn = false;
  };

  std::string script;
  std::string baseline;
  // Different ones.
  size_t operators = 0;
  size_t checkedOperators = 0;
  uint64_t parts = 0;
  uint64_t agreed = 0;
  uint64_t failed = 0;
  std::vector<std::string> notChecked{};
  std::vector<Breakage> bugs{};
  // Failures that are neither listed as bugs nor excused by the baseline.
  std::vector<std::string> unsettled{};

  std::string text() const;
  Document json() const;
};

}  // namespace tensift
