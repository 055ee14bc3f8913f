#include "triage/spectrum.h"

#include "tests/triage/fake_compiler.h"

namespace tensift {
namespace {

const Ladder::Sources kSources{{"torch/near.py"}, {"torch/far.py"}};

std::vector<std::string> ranked(const Finding& finding, const Spectrum& spectrum) {
  std::vector<std::string> functions;
  for (const SuspectedPlace& place : rankSuspects(finding, spectrum, kSources)) functions.push_back(place.function);
  return functions;
}

TEST(Suspects, GoByWhatAScriptCallsWhereItsTwinsRunTheSameLines) {
  const Finding finding{.program = Script{.source = "", .uses = {"deque", "rotate"}}, .outcome = kWrongValue};
  const Reached lines{{"torch/near.py:Builder.wrap", {1}},
                      {"torch/near.py:Deque.call_method", {2}},
                      {"torch/near.py:Deque.build", {3}}};
  const Spectrum spectrum{
      .failing = lines, .passing = {lines}, .mentions = {{"torch/near.py:Deque.call_method", {"rotate"}}}};
  EXPECT_THAT(ranked(finding, spectrum), ElementsAre("Deque.call_method", "Deque.build"));
}

TEST(Suspects, StartWhereAnErrorIsRaisedUnlessThatOnlyPassesItOn) {
  const auto raisedIn = [](const std::string& frame) {
    Finding finding{.program = graphOf("input x f32[1]\ny = sinh(x)\nreturn y"), .outcome = errorIn(frame)};
    finding.outcome.failure->trace = R"(File "/lib/torch/far.py", line 7, in check)";
    return ranked(finding, {.failing = {{"torch/near.py:lower", {1}}}, .passing = {Reached()}});
  };
  EXPECT_THAT(raisedIn("torch/far.py:check"), ElementsAre("check", "lower"));
  EXPECT_THAT(raisedIn("torch/fx/interpreter.py:run"), ElementsAre("lower", "check"));
}

}  // namespace
}  // namespace tensift
