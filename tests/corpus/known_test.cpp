
#include <fmt/format.h>

#include <boost/regex.hpp>

#include "corpus/seeds.h"
#include "oracle/eager/eager.h"
#include "store/known_match.h"
#include "store/store.h"
#include "tests/helpers.h"

namespace tensift {
namespace {

Bug sighting(const KnownBug& known, const std::string& release) {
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
  return {.signature = known.name,
          .target = {.name = known.target.empty() ? "torch" : known.target},
          .environment = {{"torch", release + "+cpu"}},
          .graph = known.graph,
          .outcome = outcome,
          .script = known.script};
}

TEST(KnownBugs, AreValidProgramsThatTheManualLists) {
  const std::string page = readFile(sourcePath("docs/known-bugs.md"));
  ASSERT_THAT(knownBugs(), Not(IsEmpty()));
  for (const KnownBug& known : knownBugs()) {
    SCOPED_TRACE(known.name);
    EXPECT_TRUE(known.script ? !known.script->constructs.empty() : !runEager(known.graph).failure);
    ASSERT_THAT(known.symptoms, Not(IsEmpty()));
    ASSERT_THAT(known.affected, Not(IsEmpty()));
    EXPECT_EQ(findKnown(sighting(known, known.affected.front())), &known);
    for (const std::string& release : known.unaffected) EXPECT_EQ(findKnown(sighting(known, release)), nullptr);
    for (const std::string& words : {known.name + (known.script ? ".py" : ".graph"), known.title, known.report})
      EXPECT_THAT(page, HasSubstr(words));
  }
  ASSERT_THAT(distilledCorpus(), Not(IsEmpty()));
  for (const Graph& graph : distilledCorpus()) EXPECT_FALSE(runEager(graph).failure) << printGraph(graph);
}

TEST(KnownBugs, WithAVagueErrorHideNoCrashOfAnotherOperator) {
  for (const KnownBug& known : knownBugs()) {
    Bug crash = sighting(known, known.affected.front());
    crash.script.reset();
    crash.graph = graphOf("input x f32[2]\ny = sinh(x)\nreturn y");
    EXPECT_EQ(findKnown(crash) == nullptr, known.isVague || needsCulprit(crash.outcome)) << known.name;
  }
}

TEST(KnownBugs, HideNoOtherBugOfTheSameOperatorAndComeLast) {
  const KnownBug& known = *std::ranges::find(knownBugs(), "any_of_uint8", &KnownBug::name);
  Bug other = sighting(known, known.affected.front());
  other.target.settings.backend = "aot_eager";
  EXPECT_EQ(findKnown(other), nullptr);
  other = sighting(known, known.affected.front());
  other.graph = graphOf("input x f16[2]\ny = any(x)\nreturn y");
  EXPECT_EQ(findKnown(other), nullptr);

  other.graph = graphOf("input x u8[2]\nf = flip(x, [0])\ny = any(f)\nreturn y");
  EXPECT_EQ(findKnown(other), nullptr);

  const ScratchFolder folder;
  Store store{Workdir(folder.path())};
  store.save(sighting(known, known.affected.front()));
  other.signature = "something new";
  store.save(other);
  EXPECT_EQ(store.bugs().front().signature, "something new");
}

}  // namespace
}  // namespace tensift
