#include "worker/process.h"

#include "tests/helpers.h"

namespace tensift {
namespace {

Failure endOf(const std::string& script, const fs::path& log) {
  Process process({.command = {"sh", "-c", script}, .log = log});
  while (!process.hasEnded()) process.receive(std::chrono::milliseconds(100));
  return process.death();
}

TEST(Process, SaysHowAChildEnded) {
  const ScratchFolder folder;
  const Failure death = endOf("echo last words; kill -SEGV $$", folder.path() / "log");
  EXPECT_EQ(death.type, "SIGSEGV");
  EXPECT_EQ(death.trace, "last words\n");
  EXPECT_EQ(endOf("kill -40 $$", folder.path() / "log").type, "SIG40");
  EXPECT_EQ(endOf("exit 7", folder.path() / "log").type, "exit(7)");
}

TEST(Process, OffersAChildFirstWhenMemoryRunsOut) {
  const ScratchFolder folder;
  EXPECT_EQ(endOf("cat /proc/self/oom_score_adj", folder.path() / "log").trace, "1000\n");
}

}  // namespace
}  // namespace tensift
