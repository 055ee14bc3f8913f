#include "store/store.h"

#include <SQLiteCpp/Database.h>

#include <future>

#include "store/exchange.h"
#include "store/tried.h"
#include "support/text.h"
#include "tests/helpers.h"

namespace tensift {
namespace {

class StoreTest : public InFolder {
 protected:
  static Case bugNamed(const std::string& signature, Kind kind = Kind::Value) {
    return finishedCase(
        signature,
        {.target = {.faults = {"all"}},
         .environment = {{"libtorch", "2"}},
         .program = graphOf("input x f32[2]\ny = sin(x)\nreturn y"),
         .outcome = {Verdict::Mismatch, "differs", {}, Mismatch{kind, {Slot::Role::Gradient, 1, 2}, 0.5, 0.25}},
         .opsBefore = 9,
         .repeatRate = 0.5});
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

TEST_F(StoreTest, KeepsACaseAndItsHitsAcrossOpenings) {
  {
    Store store(workdir);
    Case bug = bugNamed("a");
    store.put(bug);
    store.countHits(bug.id, 1);
    bug.reduced = true;
    store.saveProgress(bug);
    store.countHits(bug.id, 1);
  }
  const std::vector<Bug> bugs = Store(workdir).bugs();
  ASSERT_EQ(bugs.size(), 1);
  EXPECT_EQ(bugs[0].hits, 2);
  EXPECT_TRUE(bugs[0].reduced);
  EXPECT_EQ(bugs[0].opsBefore, 9);
  EXPECT_EQ(bugs[0].target.options(), "--target builtin --fault all");
  EXPECT_EQ(bugs[0].outcome.mismatch->slot, (Slot{Slot::Role::Gradient, 1, 2}));
  EXPECT_EQ(bugs[0].program.text(), bugNamed("a").program.text());
}

TEST_F(StoreTest, ListsTheBugsOfACompilerBeforeThoseOfEager) {
  Store store(workdir);
  Case inEager = bugNamed("b");
  inEager.outcome.mismatch->eagerAtFault = true;
  for (const Case& bug : {bugNamed("a", Kind::Strides), inEager, bugNamed("c")}) store.put(bug);
  const auto named = [](const char* signature) { return testing::Field(&Bug::signature, signature); };
  EXPECT_THAT(store.bugs(Store::Detail::Light), testing::ElementsAre(named("c"), named("a"), named("b")));
}

TEST_F(StoreTest, KeepsAScriptWithItsBisectionAndRepro) {
  Case bug = bugNamed("a");
  bug.program = Script{.source = "import torch", .arguments = {"--fast"}, .operators = {"cos"}};
  bug.bisection = {"lowering", "cos", "dynamic=False", {}, {{"2.8.0"}, {"2.9.1", Verdict::Crash, true}, {"2.10.0"}}};
  bug.repro = {.source = "import copy", .fails = true};
  Store(workdir).put(bug);
  const Bug stored = Store(workdir).bugs().at(0);
  EXPECT_EQ(stored.program.script()->arguments, bug.program.script()->arguments);
  EXPECT_THAT(stored.program.operators(), ElementsAre("cos"));
  EXPECT_EQ(stored.bisection.firstBad(), "2.9.1");
  EXPECT_EQ(stored.bisection.firstFixed(), "2.10.0");
  EXPECT_EQ(stored.repro.source, "import copy");
  EXPECT_EQ(stored.repro.fails, true);
}

TEST_F(StoreTest, FoldingKeepsTheHitsAndTheId) {
  Store store(workdir);
  for (const char* signature : {"a", "b"}) store.put(bugNamed(signature));
  for (const char* signature : {"a", "a", "b"}) store.countHits(bugId(signature), 1);
  store.fold(bugId("a"), bugId("b"));
  EXPECT_EQ(store.bugCount(), 1);
  EXPECT_EQ(store.findById(bugId("a")).hits, 3);
}

TEST_F(StoreTest, ListsTheLowerClassesLast) {
  Store store(workdir);
  store.put(bugNamed("minor", Kind::SwallowedError));
  store.put(bugNamed("grave"));
  EXPECT_EQ(store.bugs().front().signature, "grave");
}

TEST_F(StoreTest, FindsByAnUnambiguousStartOfAnId) {
  Store store(workdir);
  for (const char* signature : {"a", "b"}) store.put(bugNamed(signature));
  EXPECT_EQ(store.findById("af63dc").signature, "a");
  EXPECT_THAT([&] { store.findById("af63"); }, testing::ThrowsMessage<InputError>(HasSubstr("2 bugs")));
  EXPECT_THAT([&] { store.findById("%"); }, testing::ThrowsMessage<InputError>(HasSubstr("no bug")));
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

TEST_F(StoreTest, IsReadWithoutAWriteAfterItsWriterWasKilledInATransaction) {
  Store(workdir).put(bugNamed("a"));
  SQLite::Database writer(workdir.store().string(), SQLite::OPEN_READWRITE);
  // A small cache spills the unfinished transaction into the file.
  writer.exec(
      "PRAGMA cache_size = 1; BEGIN; DELETE FROM cases; CREATE TABLE filler AS SELECT randomblob(1000000) AS bytes");
  const Workdir killed{path("killed")};
  fs::copy(workdir.root(), killed.root(), fs::copy_options::recursive);
  const std::string before = readFile(killed.store());
  ASSERT_TRUE(fs::exists(killed.store().string() + "-journal"));
  EXPECT_EQ(Store(killed, Access::Source).bugCount(), 1);
  EXPECT_EQ(readFile(killed.store()), before);
}

TEST_F(StoreTest, RefusesANewerStore) {
  Store(workdir).put(bugNamed("a"));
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

TEST_F(StoreTest, OpensVersion3WithItsOtherProgramsAndPendingFindings) {
  restoreDump("store_v3_unfinished.sql");
  const Store store(workdir);
  const Bug bug = store.entries().at(0);
  EXPECT_EQ(bug.id, "35e15167");
  EXPECT_EQ(bug.otherPrograms.size(), 1);
  ASSERT_EQ(store.pendingCount(), 2);
  std::vector<std::string> targets;
  for (const Case& one : store.cases())
    targets.push_back(one.target.options() + (one.target.isSandboxed ? " in a sandbox" : ""));
  EXPECT_THAT(targets,
              testing::Contains("--target torch --python '/my env/it'\\''s' --backend acme:backend in a sandbox"));
  const Json night = tensift("fuzz --target builtin --fault roll-direction --runs 0 --json --workdir work").json();
  EXPECT_EQ(night["pending"], 1);
  EXPECT_EQ(night["bugs"][0]["hits"], bug.hits + 1);
}

TEST_F(StoreTest, OpensVersion4) {
  restoreDump("store_v4.sql");
  const Json bugs = tensift("list --json --workdir work").json();
  ASSERT_EQ(bugs.size(), 1);
  EXPECT_EQ(bugs[0]["reported_at"], "https://example.org/1");
  EXPECT_EQ(bugs[0]["culprit"], "roll");
  EXPECT_THAT(bugs[0]["same_cause"], Not(IsEmpty()));
}

TEST_F(StoreTest, WhatWasTriedGoesThroughAnExchangeAndThroughMerge) {
  const auto triedIn = [&](const std::string& folder) {
    TriedCounts counts;
    counts.takeIn(Workdir(path(folder)).tried("torch"));
    return std::pair(counts.of(1), counts.of(2));
  };
  for (const auto& [folder, feature] : {std::pair{"first", 1U}, {"second", 2U}}) {
    const Store task{Workdir(path(folder))};
    TriedCounts counts;
    for (unsigned tries = 0; tries < 150 * feature; ++tries) counts.add(feature);
    counts.shareThrough(task.workdir().tried("torch"));
    Exchange(path("exchange")).publish(task);
  }
  for (const std::string sources : {"exchange", "first second", "first exchange second"}) {
    fs::remove_all(path("merged"));
    ASSERT_EQ(tensift("merge --workdir merged " + sources).status, 0) << sources;
    EXPECT_EQ(triedIn("merged"), std::pair(150U, 255U)) << sources;
  }
}

TEST_F(StoreTest, TakesInExchangeFoldersOfEachFormat) {
  for (const std::string format : {"1", "2"}) {
    const Json merged = tensift("merge --json --workdir " + format + " " +
                                shellQuote(sourcePath("tests/data/exchange_v" + format).string()))
                            .json();
    ASSERT_EQ(merged["added"], 1) << format;
    EXPECT_EQ(merged["bugs"][0]["id"], "35e15167");
    EXPECT_GT(merged["bugs"][0]["hits"], 1);
    EXPECT_EQ(merged["bugs"][0]["culprit"], "roll");
  }
}

}  // namespace
}  // namespace tensift
