#pragma once

#include "support/text.h"
#include "tests/helpers.h"

namespace tensift {

// One of the real PyTorch bugs in examples/.
struct ReferenceBug {
  std::string name;
  std::string function;
  int operators;
  std::vector<std::string> failsOn;
};

inline const std::vector<ReferenceBug> kReferenceBugs{
    {"permute_index_fill", "assert_functional_graph", 2, {"2.9.1", "2.10.0"}},
    {"sparse_round_trip", "from_fun", 3, {"2.9.1"}},
    {"unfold_attention_roll", "simplify_and_reorder", 6, {"2.9.1", "2.10.0", "2.12.1"}},
};

// It needs out variants, which 2.9.1 does not know of.
inline const ReferenceBug kOutVariantBug{"custom_out_variant_dynamic", "ir.py:__init__", 1, {"2.12.1"}};

class ReferenceBugs : public InFolder {
 protected:
  void expectRightVerdict(const ReferenceBug& bug, const std::string& release) const {
    SCOPED_TRACE(bug.name + " on " + release);
    const std::string example = shellQuote(sourcePath("examples/" + bug.name + ".graph").string());
    const Finished result = tensift("run --json --target torch --torch " + release + " " + example);
    const bool fails = std::ranges::count(bug.failsOn, release) > 0;
    ASSERT_EQ(result.status, fails ? 1 : 0) << result.out << result.err;
    const std::string verdict = result.json()["verdict"];
    if (fails) {
      EXPECT_EQ(verdict, "crash");
      EXPECT_THAT(result.json()["message"].get<std::string>(), HasSubstr(bug.function));
    } else {
      EXPECT_THAT(verdict, testing::AnyOf("ok", "unsupported"));
    }
  }

  void expectDugUp(const ReferenceBug& bug) const {
    SCOPED_TRACE(bug.name);
    const std::string buried = shellQuote(sourcePath("tests/data/buried/" + bug.name + ".graph").string());
    const Json found = tensift("minimize --json --torch 2.9.1 " + buried).json();
    EXPECT_EQ(found["ops_before"], bug.operators + 30);
    EXPECT_LE(found["ops_after"], bug.operators);
    const std::string repro = " " + shellQuote(found["repro"].get<std::string>());
    const Finished old = shell(shellQuote(found["python"].get<std::string>()) + repro);
    EXPECT_EQ(old.status, 1);
    EXPECT_THAT(old.err, HasSubstr("in " + bug.function));
    const std::string python = torchSpec().python;
    const Finished fixed =
        shell("PATH=" + shellQuote(fs::path(python).parent_path().string()) + ":$PATH python" + repro);
    EXPECT_EQ(fixed.status, 0) << fixed.err;
  }
};

}  // namespace tensift
