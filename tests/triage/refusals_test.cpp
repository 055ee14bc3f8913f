#include "outcome/refusals.h"

#include "outcome/signature.h"
#include "tests/helpers.h"

namespace tensift {
namespace {

// The rule that a campaign counts it under, or the verdict if the compiler has not declined.
std::string judged(const std::string& type, const std::string& message, std::vector<std::string> traits = {},
                   const std::string& frame = "") {
  traits.emplace_back("exception");
  const std::optional<Outcome> outcome =
      judgeRefusal({.type = type, .message = message, .frame = frame, .traits = traits});
  return !outcome ? "crash" : outcome->refusal.empty() ? outcome->label() : reasonOf(*outcome);
}

TEST(Refusals, AreCountedByTheirRule) {
  EXPECT_EQ(judged("Unsupported", "Data-dependent branching", {"graph break"}), "a graph break where none is allowed");
  EXPECT_EQ(judged("NotImplementedError", "NYI: at least 16", {"not implemented"}), "stated as not implemented");
  EXPECT_EQ(judged("AssertionError", "torch.compile got a subclass\nIt is currently unsupported"),
            "a stated limit of torch.compile");
  EXPECT_EQ(judged("RuntimeError", "Unsupported mode", {"deploying"}, "onnxscript/ops.py:pad"),
            "a stated limit of the exporter");
  EXPECT_EQ(judged("RuntimeError", "Your tensor subclass must implement __coerce_same_metadata_as_tangent__"),
            "a subclass cannot convert its gradient");
}

TEST(Refusals, AreNotErrorsThatOnlySoundLikeOne) {
  EXPECT_EQ(judged("Unsupported", "RuntimeError when making fake tensor call\n more", {"graph break"}), "crash");
  EXPECT_EQ(judged("NotImplementedError", "unexpected group: (144, 1) != (8, 1)", {"not implemented"}), "crash");
  EXPECT_EQ(judged("RuntimeError", "Promotion for Float8 Types is not supported", {"deploying"},
                   "torch/_inductor/codegen/common.py:f"),
            "crash");
  EXPECT_EQ(judged("NotImplementedError", "\"isin\" not implemented for 'UInt16'", {"deploying", "not implemented"}),
            "crash");
  EXPECT_EQ(
      judged("RuntimeError", "During the backward, we encountered a tensor subclass where we guessed its\nmetadata"),
      "crash");
}

TEST(Refusals, AreNeverLimitsOrFaultsOfOurOwn) {
  EXPECT_EQ(judged("UnsupportedError", "inline assembly", {"simulated", "stand-in limit"}), "unsupported");
  EXPECT_EQ(judged("KeyError", "x", {"simulated", "raised by tensift"}), "inconclusive");
  EXPECT_EQ(judged("RuntimeError", "Unable to handle autograd's threading in combination with fork"), "inconclusive");
}

}  // namespace
}  // namespace tensift
