// What users do with stored bugs: mark, retest, merge, and hand them to CI.

#include <fmt/format.h>

#include "store/store.h"
#include "support/text.h"
#include "tests/helpers.h"

namespace tensift {
namespace {

class Living : public InFolder {
 protected:
  std::string store(const std::string& fault, const std::string& workdir = "tensift-out") const {
    const std::string graph = shellQuote(sourcePath("tests/data/faults/" + fault + ".graph").string());
    return tensift(fmt::format("minimize {} --fault {} --json --workdir {}", graph, fault, workdir)).json()["id"];
  }

  Json shown(const std::string& id) const { return tensift("show --json " + id).json(); }

  // Without the paths, which name the folder.
  Json listed(const std::string& workdir) const {
    Json bugs = tensift("list --json --workdir " + workdir).json();
    for (Json& bug : bugs) {
      for (const char* field : {"graph", "repro", "report"}) bug[field] = readFile(bug[field]).size();
    }
    return bugs;
  }

  // The attributes of its suite, as an XML parser reads them.
  std::string suiteIn(const std::string& file) const {
    return shell(fmt::format("{} -c \"import xml.etree.ElementTree as E; s = E.parse('{}').getroot()[0]; "
                             "print(len(s), *map(s.get, ['tests', 'failures', 'skipped']))\"",
                             shellQuote(torchSpec().python), file))
        .out;
  }
};

TEST_F(Living, MarksOrderTheListAndCanBeTakenBack) {
  const std::string first = store("roll-direction");
  const std::string second = store("zero-remainder");
  EXPECT_EQ(tensift("mark --reported https://example.org/1 " + first).status, 0);
  EXPECT_EQ(shown(first)["reported_at"], "https://example.org/1");
  EXPECT_EQ(listed("tensift-out")[0]["id"], second);
  tensift(fmt::format("mark {} --duplicate-of {}", second, first.substr(0, 5)));
  EXPECT_EQ(shown(second)["duplicate_of"], first);
  EXPECT_THAT(tensift(fmt::format("mark {} --duplicate-of {}", first, second)).err, HasSubstr("duplicate of itself"));
  EXPECT_EQ(tensift("mark --reported javascript:0 " + first).status, 2);
  EXPECT_EQ(tensift("mark --ignored --clear " + first).status, 2);
  EXPECT_EQ(shown(first)["standing"], "reported");
  tensift("mark --clear " + first);
  EXPECT_EQ(shown(first)["standing"], "new");
}

TEST_F(Living, ACampaignCountsAMarkedBugAndDoesNotAnnounceIt) {
  const std::string id = store("roll-direction");
  tensift("mark --ignored " + id);
  const Finished night =
      tensift("fuzz --target builtin --fault roll-direction --ops roll --runs 200 --seed 1 --jobs 1 --fail-on-new");
  EXPECT_EQ(night.status, 0);
  EXPECT_THAT(night.err, Not(HasSubstr("New bug")));
  EXPECT_EQ(shown(id)["standing"], "ignored");
  EXPECT_GT(shown(id)["hits"], 1);
}

TEST_F(Living, JunitFailsOnlyTheNightInWhichABugIsNew) {
  const std::string night =
      "fuzz --target builtin --fault roll-direction --ops roll --runs 200 --seed 1 --jobs 1 --fail-on-new --junit "
      "j.xml";
  EXPECT_EQ(tensift(night).status, 1);
  EXPECT_EQ(suiteIn("j.xml"), "2 2 1 0\n");
  EXPECT_EQ(tensift(night).status, 0);
  EXPECT_EQ(suiteIn("j.xml"), "2 2 0 1\n");
}

TEST_F(Living, RetestTellsFixedFromStillThereAndFlagsAReturn) {
  const std::string id = store("roll-direction");
  EXPECT_EQ(tensift("retest --json").json()[0]["status"], "still-there");
  EXPECT_EQ(tensift("retest --json --fault zero-remainder").json()[0]["status"], "fixed");
  EXPECT_EQ(shown(id)["standing"], "fixed");
  const Finished back = tensift("retest --json --fail-on-new --junit j.xml");
  EXPECT_EQ(back.status, 1);
  EXPECT_EQ(back.json()[0]["came_back"], true);
  EXPECT_EQ(suiteIn("j.xml"), "2 2 1 0\n");
  tensift("mark --reported https://example.org/2 " + id);
  EXPECT_EQ(shown(id)["standing"], "reported");

  tensift("retest --fault zero-remainder");
  const Finished night = tensift("fuzz --target builtin --fault roll-direction --runs 0 --fail-on-new");
  EXPECT_EQ(night.status, 1);
  EXPECT_THAT(night.err, HasSubstr("Returned bug " + id));
}

TEST_F(Living, RetestCallsAnotherFailureChanged) {
  writeGraph("both.graph", "input x f32[4,5]\nr = roll(x, [-1], [1])\na = sin(x)\nb = select(a, 0, 1)\nreturn b, r");
  const Graph graph = parseGraph(readFile(path("both.graph")));
  const TargetSpec target{.faults = {"roll-direction"}};
  Store(Workdir(path("tensift-out"))).put(finishedCase("a", {target, {}, graph, runOnBuiltin(graph, target.faults)}));
  const Json result = tensift("retest --json --fault constant-index").json()[0];
  EXPECT_EQ(result["status"], "changed");
  EXPECT_EQ(result["now"]["verdict"], "crash");
}

TEST_F(Living, WrittenTestsFailWhileTheBugIsThere) {
  store("roll-direction");
  tensift("mark --ignored " + store("zero-remainder"));
  ASSERT_EQ(tensift("report --pytest tests").status, 0);
  const std::string pytest = shellQuote(torchSpec().python) + " -m pytest -q tests";
  EXPECT_THAT(shell(pytest).out, HasSubstr("\n1 failed in"));
  writeFile(path("mended"), "#!/bin/sh\nexec tensift \"$1\" \"$2\"\n");
  EXPECT_THAT(shell("chmod +x mended && TENSIFT=./mended " + pytest).out, HasSubstr("\n1 passed in"));
}

TEST_F(Living, MergingIsIdempotentAndIndependentOfOrder) {
  const std::string both = store("roll-direction", "a");
  store("roll-direction", "b");
  store("zero-remainder", "b");
  tensift("mark --ignored --workdir a " + both);
  tensift("fuzz --target builtin --runs 50 --jobs 1 --seed 1 --workdir a");
  EXPECT_EQ(tensift("merge a b --json --workdir ab").json()["added"], 2);
  tensift("merge b a --workdir ba");
  const Json merged = listed("ab");
  EXPECT_EQ(merged, listed("ba"));
  EXPECT_EQ(merged[1]["hits"], 2);
  EXPECT_EQ(merged[1]["standing"], "ignored");
  EXPECT_EQ(tensift("merge a ba ab b --json --workdir ab").json()["updated"], 0);
  EXPECT_EQ(listed("ab"), merged);
  tensift("merge ab --workdir a");
  EXPECT_EQ(listed("a"), merged);
  EXPECT_EQ(shell("diff -r a/corpus ba/corpus && ls ba/corpus/builtin/*").status, 0);

  EXPECT_THAT(tensift("merge a nowhere --workdir none").err, HasSubstr("nowhere holds neither"));
  EXPECT_FALSE(fs::exists(path("none")));
}

TEST_F(Living, TasksTradeBugsAndProgramsAndOneThatStartsAgainGoesOn) {
  const std::string task = "fuzz --target builtin --fault roll-direction --ops roll --jobs 1 --exchange shared --json ";
  const Json first = tensift(task + "--task one --runs 200 --seed 1 --workdir a").json();
  ASSERT_EQ(first["new_bugs"], 1);
  const Json second = tensift(task + "--task two --runs 200 --seed 2 --workdir b").json();
  ASSERT_EQ(second["bugs"].size(), 1);
  EXPECT_GT(second["bugs"][0]["hits"], first["bugs"][0]["hits"]);

  const Json again = tensift(task + "--task one --runs 0 --workdir c").json();
  EXPECT_EQ(again["bugs"][0]["hits"], second["bugs"][0]["hits"]);
  EXPECT_GE(again["corpus"]["builtin"], second["corpus"]["builtin"]);
  EXPECT_EQ(tensift(task + "--task one --time 0.01s --workdir d").json()["executions"]["builtin"], 0);
  tensift("merge shared a b --workdir all");
  EXPECT_EQ(listed("all"), listed("b"));
}

}  // namespace
}  // namespace tensift
