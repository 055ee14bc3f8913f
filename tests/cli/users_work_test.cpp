// Nothing that a user has written or stored is lost.

#include <SQLiteCpp/Database.h>
#include <fmt/format.h>
#include <unistd.h>

#include <boost/algorithm/string/replace.hpp>

#include "support/text.h"
#include "tests/helpers.h"

namespace tensift {
namespace {

class UsersWork : public InFolder {
 protected:
  // Gives the bug's folder.
  fs::path minimize(const std::string& workdir = "tensift-out") const {
    const std::string graph = shellQuote(sourcePath("tests/data/faults/roll-direction.graph").string());
    const Json bug =
        tensift(fmt::format("minimize {} --fault roll-direction --json --workdir {}", graph, workdir)).json();
    return bug["report"].get<fs::path>().parent_path();
  }

  static void edit(const fs::path& folder, const std::string& words) {
    writeFile(folder / "report.md",
              boost::replace_first_copy(readFile(folder / "report.md"), "say here what you were doing", words));
    writeFile(folder / "repro.py", readFile(folder / "repro.py") + "# " + words + "\n");
    writeFile(folder / "weights.bin", words);
  }

  static void expectKept(const fs::path& folder, const std::string& words) {
    for (const char* name : {"report.md", "repro.py", "weights.bin"})
      EXPECT_THAT(readFile(folder / name), HasSubstr(words)) << name;
  }

  std::string snapshotOf(const std::string& folder) const {
    return shell("find " + folder + " -type f | sort | xargs cksum").out;
  }
};

TEST_F(UsersWork, OutlastsEveryCommandThatWritesTheFolder) {
  const fs::path folder = minimize();
  const std::string id = folder.filename();
  edit(folder, "my model");
  minimize("other");
  minimize();
  for (const std::string& command : {"retest " + id, "bisect " + id, "show " + id, std::string("merge other")}) {
    EXPECT_EQ(tensift(command).status, 0) << command;
    expectKept(folder, "my model");
  }
  EXPECT_THAT(tensift("report " + id).out, HasSubstr("my model"));
  EXPECT_THAT(readFile(folder / "latest/repro.py"), Not(HasSubstr("my model")));
  EXPECT_FALSE(fs::exists(folder / "latest/report.md"));
}

TEST_F(UsersWork, OutlastsThemInAFolderOfAnEarlierRelease) {
  const fs::path folder = minimize();
  fs::remove(folder / ".written.json");
  edit(folder, "my model");
  minimize();
  expectKept(folder, "my model");
  EXPECT_FALSE(fs::exists(folder / "latest/report.md"));
}

TEST_F(UsersWork, ComesAlongInAMerge) {
  const fs::path source = minimize("a");
  edit(source, "my model");
  edit(minimize("b"), "their model");
  tensift("merge a b");
  const fs::path merged = path("tensift-out/bugs") / source.filename();
  expectKept(merged, "my model");
  EXPECT_THAT(readFile(merged / "report.md"), HasSubstr("their model"));
  EXPECT_EQ(shell("cat tensift-out/bugs/*/merged-*/weights.bin").out, "their model");
  const std::string before = snapshotOf("tensift-out/bugs");
  tensift("merge b a");
  EXPECT_EQ(snapshotOf("tensift-out/bugs"), before);
}

TEST_F(UsersWork, MergingLeavesAnOldSourceAloneAndCanBeGivenAgain) {
  fs::create_directories(path("old"));
  SQLite::Database(path("old/tensift.db").string(), SQLite::OPEN_READWRITE | SQLite::OPEN_CREATE)
      .exec("PRAGMA journal_mode = WAL;" + readFile(sourcePath("tests/data/store_v2.sql")));
  constexpr size_t kPrograms = 10'001;
  for (size_t i = 0; i < kPrograms; ++i) writeFile(path(fmt::format("old/corpus/builtin/{:016x}", i)), "program");
  const std::string source = snapshotOf("old");
  const Json first = tensift("merge old --json").json();
  EXPECT_EQ(first["added"], 2);
  EXPECT_EQ(snapshotOf("old"), source);
  EXPECT_EQ(std::distance(fs::directory_iterator(path("tensift-out/corpus/builtin")), {}), kPrograms);

  fs::remove_all(path("tensift-out/bugs"));
  EXPECT_EQ(tensift("merge old --json").json()["bugs"], first["bugs"]);
  EXPECT_TRUE(fs::exists(first["bugs"][0]["report"]));
  // Migrated in place, it is still the same store.
  tensift("mark --clear --workdir old " + first["bugs"][0]["id"].get<std::string>());
  EXPECT_EQ(tensift("merge old --json").json()["bugs"][0]["hits"], first["bugs"][0]["hits"]);
  SQLite::Database store(path("old/tensift.db").string());
  EXPECT_EQ(store.execAndGet("PRAGMA journal_mode").getString(), "delete");
}

TEST_F(UsersWork, AnEmptiedStoreIsNotTakenForNoBugs) {
  minimize();
  for (const char* loss : {"truncate -s 0", "rm"}) {
    shell(fmt::format("{} tensift-out/tensift.db", loss));
    for (const char* command : {"list", "fuzz --target builtin --runs 1"}) {
      const Finished result = tensift(command);
      EXPECT_EQ(result.status, 2) << command;
      EXPECT_THAT(result.err, HasSubstr("holds the files of 1 bug"));
    }
  }
}

TEST_F(UsersWork, AReadOnlyFolderIsListedAndMergedFrom) {
  const std::string id = minimize("kept").filename();
  shell("rm kept/bugs/*/repro.py && chmod -R a-w kept");
  // Root writes anywhere, unless it gives that right up.
  const std::string run = geteuid() == 0 ? "setpriv --bounding-set -dac_override tensift " : "tensift ";
  if (shell(run + "--version").status != 0) GTEST_SKIP() << "root cannot give up its rights here";
  for (const std::string& command :
       {std::string("list --workdir kept"), "show --workdir kept " + id, std::string("merge kept --json")})
    EXPECT_THAT(shell(run + command).out, HasSubstr(id)) << command;
  EXPECT_THAT(shell(run + "mark --ignored --workdir kept " + id).err, HasSubstr("read-only"));
  shell("chmod -R u+w kept");
}

TEST_F(UsersWork, OutputThatCannotBeWrittenIsAnError) {
  const std::string id = minimize().filename();
  for (const std::string& command : {"report " + id, std::string("list"), std::string("--version")})
    EXPECT_EQ(tensift(command + " >/dev/full").status, 3) << command;
}

}  // namespace
}  // namespace tensift
