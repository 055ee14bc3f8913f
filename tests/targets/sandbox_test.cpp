#include "worker/sandbox.h"

#include <fmt/format.h>

#include "targets/sandbox_policy.h"
#include "tests/helpers.h"
#include "worker/process.h"

namespace tensift {
namespace {

class Confined : public InFolder {
 protected:
  void SetUp() override {
    if (!canSandbox()) GTEST_SKIP() << "this system has no Landlock";
    writeFile(path("outside/kept"), "content");
    fs::create_directories(path("inside"));
  }

  bool succeeds(const std::string& python, bool isConfined = true) const {
    const std::string code = fmt::format("import os, shutil, socket\nos.chdir({:?})\n{}", path("").string(), python);
    TargetSpec spec = torchSpec();
    spec.readablePaths = {path("outside")};
    Launch launch{{spec.python, "-c", code}, {}, path("log"), true};
    if (isConfined) launch.confinement = confinementFor(spec, path("inside"));
    Process process(launch);
    while (!process.hasEnded()) process.receive(std::chrono::milliseconds(10));
    return process.succeeded();
  }
};

TEST_F(Confined, WritesOnlyInside) {
  EXPECT_TRUE(succeeds("shutil.copy('outside/kept', 'inside/copy'); os.symlink('../outside/kept', 'inside/link')"));
  EXPECT_EQ(readFile(path("inside/copy")), "content");
  for (const char* attempt :
       {"shutil.rmtree('outside')", "open('outside/kept', 'w')", "open('inside/link', 'a')",
        "os.truncate('outside/kept', 0)", "os.rename('outside/kept', 'inside/moved')", "os.mkdir('new')"}) {
    EXPECT_FALSE(succeeds(attempt)) << attempt;
  }
  const fs::perms before = fs::status(path("outside/kept")).permissions();
  succeeds("os.chmod('outside/kept', 0)");
  EXPECT_EQ(fs::status(path("outside/kept")).permissions(), before);
  EXPECT_EQ(readFile(path("outside/kept")), "content");
}

TEST_F(Confined, ReadsOnlyWhatItIsGiven) {
  writeFile(path("elsewhere/secret"), "content");
  for (const char* attempt :
       {"open('elsewhere/secret')", "os.listdir('elsewhere')", "open(f'/proc/{os.getppid()}/environ').read()"}) {
    EXPECT_TRUE(succeeds(attempt, false)) << attempt;
    EXPECT_FALSE(succeeds(attempt)) << attempt;
  }
}

// Inside, where Landlock allows it on every kernel, so that the filter is what refuses.
TEST_F(Confined, EmptiesNoFileThatItOpensForReading) {
  writeFile(path("inside/file"), "content");
  EXPECT_FALSE(succeeds("os.open('inside/file', os.O_RDONLY | os.O_TRUNC)"));
  EXPECT_EQ(readFile(path("inside/file")), "content");
  EXPECT_TRUE(succeeds("open('inside/file', 'w')"));
}

TEST_F(Confined, OpensNoSocket) {
  for (const char* attempt :
       {"socket.socket()", "socket.socket(type=socket.SOCK_DGRAM)", "socket.socket(socket.AF_UNIX)"}) {
    EXPECT_TRUE(succeeds(attempt, false)) << attempt;
    EXPECT_FALSE(succeeds(attempt)) << attempt;
  }
}

TEST_F(Confined, TheSocketThatCudaNeedsReachesNothing) {
  const std::string create =
      "def new(): return socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET)\n"
      "name = f'\\0tensift-test-{os.getpid()}'; s = new(); s.bind(name); s.listen()\n";
  EXPECT_TRUE(succeeds(create));
  for (const char* attempt : {"new().connect(name)", "assert s.getsockname()"}) {
    EXPECT_TRUE(succeeds(create + attempt, false)) << attempt;
    EXPECT_FALSE(succeeds(create + attempt)) << attempt;
  }
}

TEST_F(Confined, CannotTakeMostOfTheMemory) {
  // Mapped, and never touched.
  EXPECT_FALSE(
      succeeds("import mmap; mmap.mmap(-1, os.sysconf('SC_PHYS_PAGES') * os.sysconf('SC_PAGESIZE') * 6 // 10, "
               "mmap.MAP_PRIVATE)"));
  EXPECT_THAT(readFile(path("log")), HasSubstr("Cannot allocate memory"));
}

}  // namespace
}  // namespace tensift
