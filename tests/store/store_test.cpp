#include "store/store.h"

#include <SQLiteCpp/Database.h>

#include <future>

#include "tests/helpers.h"

namespace tensift {
namespace {

class StoreTest : public InFolder {
 protected:
  static Bug bugNamed(const std::string& signature, Kind kind = Kind::Value) {
    return {signature,
            {.faults = {"all"}},
            {{"libtorch", "2"}},
            graphOf("input x f32[2]\ny = sin(x)\nreturn y"),
            {Verdict::Mismatch, "differs", {}, Mismatch{kind, {Slot::Role::Gradient, 1, 2}, 0.5, 0.25}},
            9,
            0.5};
  }

  void expectRefusal(const std::string& cause) const {
    const std::string before = readFile(workdir.store());
    EXPECT_THAT([&] { Store{workdir}; }, testing::ThrowsMessage<InputError>(HasSubstr(cause)));
    EXPECT_EQ(readFile(workdir.store()), before);
  }

  void restoreDump(const std::string& name) const {
    fs::create_directories(workdir.root());
    SQLite::Database(workdir.store().string(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE)
        .exec(readFile(sourcePath("tests/data/" + name)));
  }

  Workdir workdir{path("work")};
};

TEST_F(StoreTest, KeepsOneEntryForASignatureAcrossOpenings) {
  {
    Store store(workdir);
    EXPECT_FALSE(store.countHit("a"));
    Bug bug = bugNamed("a");
    store.save(bug);
    EXPECT_TRUE(store.countHit("a"));
    bug.reduced = true;
    store.save(bug);
    EXPECT_TRUE(store.countHit("a"));
  }
  const std::vector<Bug> bugs = Store(workdir).bugs();
  ASSERT_EQ(bugs.size(), 1);
  EXPECT_EQ(bugs[0].hits, 2);
  EXPECT_TRUE(bugs[0].reduced);
  EXPECT_EQ(bugs[0].opsBefore, 9);
  EXPECT_EQ(bugs[0].target.options(), "--target builtin --fault all");
  EXPECT_EQ(bugs[0].outcome.mismatch->slot, (Slot{Slot::Role::Gradient, 1, 2}));
  EXPECT_EQ(printGraph(bugs[0].graph), printGraph(bugNamed("a").graph));
}

TEST_F(StoreTest, ListsTheBugsOfACompilerBeforeThoseOfEager) {
  Store store(workdir);
  Bug inEager = bugNamed("b");
  inEager.outcome.mismatch->eagerAtFault = true;
  for (const Bug& bug : {bugNamed("a", Kind::Strides), inEager, bugNamed("c")}) store.save(bug);
  const auto named = [](const char* signature) { return testing::Field(&Bug::signature, signature); };
  EXPECT_THAT(store.bugs(Store::Detail::Light), testing::ElementsAre(named("c"), named("b"), named("a")));
}

TEST_F(StoreTest, KeepsAScriptWithItsBisectionAndRepro) {
  Bug bug = bugNamed("a");
  bug.graph = {};
  bug.script = {"import torch", "/a/train.py", "/a", {"--fast"}};
  bug.scriptOperators = {"cos"};
  bug.bisection = {"lowering", "cos", "dynamic=False", {}, {{"2.8.0"}, {"2.9.1", Verdict::Crash, true}, {"2.10.0"}}};
  bug.repro = {.source = "import copy", .fails = true};
  Store(workdir).save(bug);
  const Bug stored = Store(workdir).bugs().at(0);
  EXPECT_EQ(stored.script->arguments, bug.script->arguments);
  EXPECT_THAT(stored.operators(), ElementsAre("cos"));
  EXPECT_EQ(stored.bisection.firstBad(), "2.9.1");
  EXPECT_EQ(stored.bisection.firstFixed(), "2.10.0");
  EXPECT_EQ(stored.repro.source, "import copy");
  EXPECT_EQ(stored.repro.fails, true);
}

TEST_F(StoreTest, MergingKeepsTheHits) {
  Store store(workdir);
  for (const char* signature : {"a", "b"}) store.save(bugNamed(signature));
  for (const char* signature : {"a", "a", "b"}) store.countHit(signature);
  store.merge("a", "b");
  EXPECT_EQ(store.bugCount(), 1);
  EXPECT_EQ(store.findBySignature("b")->hits, 3);
}

TEST_F(StoreTest, ListsTheLowerClassesLast) {
  Store store(workdir);
  store.save(bugNamed("minor", Kind::SwallowedError));
  store.save(bugNamed("grave"));
  EXPECT_EQ(store.bugs().front().signature, "grave");
}

TEST_F(StoreTest, FindsByAnUnambiguousStartOfAnId) {
  Store store(workdir);
  for (const char* signature : {"a", "b"}) store.save(bugNamed(signature));
  EXPECT_EQ(store.findById("af63dc").signature, "a");
  EXPECT_THAT([&] { store.findById("af63"); }, testing::ThrowsMessage<InputError>(HasSubstr("2 bugs")));
  EXPECT_THAT([&] { store.findById("%"); }, testing::ThrowsMessage<InputError>(HasSubstr("no bug")));
}

TEST_F(StoreTest, PendingFindingsBelongToTheirTarget) {
  Store store(workdir);
  const Bug bug = bugNamed("a");
  const PendingFinding finding = store.addPending(bug.target, bug.graph, bug.outcome);
  EXPECT_EQ(store.pending(bug.target).size(), 1);
  EXPECT_THAT(store.pending({}), IsEmpty());
  store.removePending(finding.row);
  EXPECT_EQ(store.pendingCount(), 0);
}

TEST_F(StoreTest, WaitsForAnotherProcessThatIsCreatingIt) {
  fs::create_directories(workdir.root());
  SQLite::Database other(workdir.store().string(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE);
  other.exec("BEGIN IMMEDIATE");
  auto opening = std::async(std::launch::async, [&] { return Store(workdir).bugCount(); });
  opening.wait_for(std::chrono::milliseconds(200));
  other.exec("ROLLBACK");
  EXPECT_EQ(opening.get(), 0);
}

TEST_F(StoreTest, RefusesANewerStore) {
  Store(workdir).save(bugNamed("a"));
  SQLite::Database(workdir.store().string(), SQLite::OPEN_READWRITE).exec("PRAGMA user_version = 99");
  expectRefusal("schema version 99");
}

TEST_F(StoreTest, RefusesWhatIsNoStore) {
  writeFile(workdir.store(), std::string(5000, 'x'));
  expectRefusal("not a database");
  fs::remove(workdir.store());
  SQLite::Database(workdir.store().string(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE).exec("CREATE TABLE t (a)");
  expectRefusal("not a store of tensift");
}

// A dump of a real store of that version, which every later release must open whole.
TEST_F(StoreTest, OpensVersion1) {
  restoreDump("store_v1.sql");
  const Json bugs = tensift("list --json --workdir work").json();
  ASSERT_EQ(bugs.size(), 3);
  for (const Json& bug : bugs) {
    const Json shown = tensift("show --json --workdir work " + bug["id"].get<std::string>()).json();
    const std::string graph = shown["graph"];
    EXPECT_EQ(tensift("run --json " + graph).json()["verdict"], "ok");
    // The third came from a fault in code that the compiler no longer has.
    if (shown["signature"].get<std::string>().find("SIGSEGV") != std::string::npos) continue;
    EXPECT_EQ(tensift("run --fault all " + graph).status, 1);
  }
}

TEST_F(StoreTest, OpensVersion2) {
  restoreDump("store_v2.sql");
  const Json bugs = tensift("list --json --workdir work").json();
  ASSERT_EQ(bugs.size(), 2);
  EXPECT_EQ(bugs[1]["culprit"], "index_fill");
  EXPECT_THAT(tensift("report --workdir work " + bugs[0]["id"].get<std::string>()).out,
              HasSubstr("check_against_eager("));
}

TEST_F(StoreTest, OpensVersion3) {
  restoreDump("store_v3.sql");
  const Json bugs = tensift("list --json --workdir work").json();
  ASSERT_EQ(bugs.size(), 2);
  EXPECT_EQ(bugs[1]["reported_at"], "https://example.org/1");
  EXPECT_EQ(Store(workdir).findById(bugs[0]["id"]).retests.size(), 1);
  EXPECT_EQ(Store(workdir).campaigns().size(), 1);
}

}  // namespace
}  // namespace tensift
