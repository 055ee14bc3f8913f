#include <fmt/format.h>

#include <boost/regex.hpp>

#include "corpus/seeds.h"
#include "oracle/eager/eager.h"
#include "store/causes.h"
#include "tests/triage/fake_compiler.h"

namespace tensift {
namespace {

Finding sighting(const KnownBug& known, const std::string& release) {
  Outcome outcome{Verdict::Mismatch, "", {}, Mismatch{}};
  const std::string& symptom = known.symptoms.front();
  for (size_t kind = 0; kind < kKindNames.size(); ++kind) {
    if (symptom == fmt::format("mismatch ({})", kKindNames[kind])) outcome.mismatch->kind = static_cast<Kind>(kind);
  }
  if (boost::smatch parts;
      boost::regex_match(symptom, parts, boost::regex(R"(crash (\w+) (in (\S+:[\w<>]+)|during (\w+))(?:: (.*))?)"))) {
    // A long message may have been cut inside a bracket.
    const std::string message = boost::regex_replace(parts[5].str(), boost::regex(R"(\(\.\.\.$)"), "\\(\\) and more");
    outcome = failedWith(Verdict::Crash, {parts[1], message, parts[3], parts[4]});
  }
  return {.target = {.name = known.target.empty() ? "torch" : known.target},
          .environment = {{"torch", release + "+cpu"}},
          .program = known.program,
          .outcome = outcome,
          .reduced = true,
          .bisection = {.cure = known.cure, .bystanders = known.bystanders}};
}

TEST(KnownBugs, AreValidProgramsThatTheManualLists) {
  const std::string page = readFile(sourcePath("docs/known-bugs.md"));
  ASSERT_THAT(knownBugs(), Not(IsEmpty()));
  for (const KnownBug& known : knownBugs()) {
    SCOPED_TRACE(known.name);
    const Script* script = known.program.script();
    EXPECT_TRUE(script != nullptr ? !script->constructs.empty() : !runEager(known.program.graph()).failure);
    ASSERT_THAT(known.symptoms, Not(IsEmpty()));
    ASSERT_THAT(known.affected, Not(IsEmpty()));
    EXPECT_EQ(causeOf(sighting(known, known.affected.front())).known, &known);
    for (const std::string& release : known.unaffected) EXPECT_EQ(causeOf(sighting(known, release)).known, nullptr);
    for (const std::string& words : {known.name + (script != nullptr ? ".py" : ".graph"), known.title, known.report})
      EXPECT_THAT(page, HasSubstr(words));
  }
  ASSERT_THAT(distilledCorpus(), Not(IsEmpty()));
  for (const Graph& graph : distilledCorpus()) EXPECT_FALSE(runEager(graph).failure) << printGraph(graph);
}

TEST(KnownBugs, AreOneEntryEachByTheRulesAlone) {
  std::vector<Finding> all;
  for (const KnownBug& known : knownBugs()) {
    Finding finding = sighting(known, known.affected.front());
    finding.isUnlikeKnown = true;
    for (size_t i = 0; i < all.size(); ++i)
      EXPECT_FALSE(haveOneCause(all[i], finding)) << knownBugs()[i].name << " " << known.name;
    all.push_back(std::move(finding));
  }
}

TEST(KnownBugs, HideNoFailureOfAnotherOperatorThatDoesNotNameItsCause) {
  for (const KnownBug& known : knownBugs()) {
    Finding other = sighting(known, known.affected.front());
    other.program = graphOf("input x f32[2]\ny = sinh(x)\nreturn y");
    other.bisection = {};
    EXPECT_EQ(causeOf(other).known != nullptr, namesItsCause(other.outcome)) << known.name;
  }
}

using Known = WithFakeCompiler;

TEST_F(Known, IsNotARegressionOfTheSameOperator) {
  compiler.faults = {{{"avg_pool2d(", "backward"}, wrong(Kind::Gradient), "lowering avg_pool2d_backward"}};
  meet("input x f32[1,5,5] requires_grad\ny = avg_pool2d(x, [2, 2], [2, 2], [1, 1])\nreturn y\nbackward");
  EXPECT_EQ(statusOf(store.entries().at(0)), BugStatus::New);
}

TEST_F(Known, IsRecognisedInALargerProgramAndComesLast) {
  compiler.faults = {{{"any(", "u8["}, wrong(Kind::DType), "lowering any"}, {{"gelu("}, wrong(Kind::DType)}};
  meet("input x u8[2,7]\nf = flip(x, [0])\ny = any(f)\nreturn y");
  meet("input x f32[2]\ny = gelu(x)\nreturn y");
  ASSERT_NE(store.entries().at(1).cause.known, nullptr);
  EXPECT_EQ(store.entries().at(1).cause.known->name, "any_of_uint8");
}

TEST_F(Known, IsNotALookAlikeOnABuildWhereItsOwnProgramPasses) {
  compiler.faults = {{{"any(", "i8["}, wrong(Kind::DType)}};
  EXPECT_EQ(minimize("input x i8[2]\ny = any(x)\nreturn y").cause.known, nullptr);
}

}  // namespace
}  // namespace tensift
