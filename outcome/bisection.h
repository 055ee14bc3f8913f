#pragma once

#include <string>
#include <vector>

#include "outcome/outcome.h"

namespace tensift {

// A bug's program under another setting, or on another release.
struct Variant {
  std::string name;
  Verdict verdict = Verdict::Ok;
  bool failsAlike = false;

  // "fails", "passes", "crash of another kind", "invalid".
  std::string result() const;
};

// A place in the compiler's source where a bug may be.
struct SuspectedPlace {
  std::string file;
  std::string function;
  int line = 0;
  std::string evidence{};
};

// What the compiler has made of a bug's program at the step that went wrong.
struct IrExcerpt {
  std::string title{};
  // For a Markdown fence: "diff", "cpp".
  std::string language{};
  std::string text{};
};

// How the programs fare that differ from a bug's own in one respect, such as "dtypes".
struct MapRow {
  std::string respect;
  std::vector<std::string> failing{};
  std::vector<std::string> passing{};
};

// Where a bug lies. All is empty until it has been bisected.
struct Bisection {
  // The first stage at fault, and if one was singled out, the step in it.
  std::string stage{};
  std::string culprit{};
  // Keywords of torch.compile or a statement, in Python, or an option of builtin, with which the bug is gone.
  std::string workaround{};
  std::vector<Variant> ablation{};
  // The oldest first.
  std::vector<Variant> releases{};
  // The step without which the bug is gone, as RunOverrides names it.
  std::string cure{};
  // Earlier passes without which it is gone too, since they prepare the graph for that one.
  std::vector<std::string> enablers{};
  // The operators that unrelated pointwise ones can replace.
  std::vector<std::string> bystanders{};
  // The likeliest first.
  std::vector<SuspectedPlace> suspects{};
  IrExcerpt excerpt{};
  // From `fuzz --around`.
  std::vector<MapRow> map{};

  // As it is typed.
  std::string spelledWorkaround() const;
  // Each is empty if there is none among the releases.
  std::string firstBad() const;
  std::string firstFixed() const;
};

}  // namespace tensift
