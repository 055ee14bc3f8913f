// What tensift keeps in its cache folder stays within bounds.

#include <fmt/format.h>

#include "targets/torch/header_cache.h"
#include "tests/helpers.h"

namespace tensift {
namespace {

class Caches : public InFolder {
 protected:
  void addHeader(const std::string& cache, const std::string& name, const std::string& size, int daysUnused) const {
    const std::string folder = fmt::format("cache/inductor/{}/torchinductor_user/precompiled_headers", cache);
    ASSERT_EQ(shell(fmt::format("mkdir -p {0} && cd {0} && truncate -s {2} {1} && touch -md '1 year ago' {1} && "
                                "touch -ad '{3} days ago' {1}",
                                folder, name, size, daysUnused))
                  .status,
              0);
  }

  std::string headers() const { return shell("find cache -name '*.h*' -printf '%f\\n' | sort | xargs").out; }

  // Starts tensift with a cache of its own, and sends it the signal once the file `started` exists.
  Finished interrupted(const std::string& signal, const std::string& arguments) const {
    return shell(fmt::format(
        "mkdir -p tmp; rm -f started; PATH=$PWD/bin:$PATH TMPDIR=$PWD/tmp TENSIFT_CACHE=$PWD/cache tensift {} & "
        "until [[ -e started ]] || ! kill -0 $!; do sleep 0.05; done; kill -{} $!; wait $!",
        arguments, signal));
  }

  void writeProgram(const std::string& name, const std::string& body) const {
    writeFile(path("bin/" + name), "#!/bin/bash\n" + body);
    fs::permissions(path("bin/" + name), fs::perms::owner_all);
  }
};

TEST_F(Caches, TheHeadersThatWereReadLongestAgoGoFirst) {
  addHeader("one", "a.h", "1", 9);
  addHeader("one", "a.h.gch", "100", 3);
  addHeader("one", "b.h.gch", "100", 1);
  addHeader("two", "c.h.pch", "100", 2);
  trimHeaders(path("cache/inductor"), 300);
  EXPECT_EQ(headers(), "a.h a.h.gch b.h.gch c.h.pch\n");
  trimHeaders(path("cache/inductor"), 150);
  EXPECT_EQ(headers(), "a.h b.h.gch\n");
}

TEST_F(Caches, HeadersThatASandboxLinksToStay) {
  addHeader("one", "a.h.gch", "100", 3);
  addHeader("two", "b.h.gch", "100", 1);
  {
    const HeaderHold hold(path("cache/inductor/one"));
    trimHeaders(path("cache/inductor"), 0);
    EXPECT_EQ(headers(), "a.h.gch\n");
  }
  trimHeaders(path("cache/inductor"), 0);
  EXPECT_EQ(headers(), "\n");
}

TEST_F(Caches, AWorkerTrimsTheHeadersOfOtherInterpreters) {
  addHeader("one", "a.h.gch", "700M", 3);
  addHeader("two", "b.h.gch", "700M", 1);
  writeGraph("sound.graph", "input x f32[4]\ny = cos(x)\nreturn y");
  const Finished result = shell("TENSIFT_CACHE=$PWD/cache tensift run sound.graph --target torch --backend aot_eager");
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_EQ(headers(), "b.h.gch\n");
}

TEST_F(Caches, AnInterruptedInstallOfAReleaseLeavesNoEnvironment) {
  writeProgram("micromamba", "mkdir -p \"$4/lib\"; touch started; sleep 1000");
  writeGraph("sound.graph", "input x f32[4]\ny = cos(x)\nreturn y");
  const Finished result = interrupted("TERM", "run sound.graph --torch 2.8.0");
  EXPECT_THAT(result.err, HasSubstr("interrupted"));
  EXPECT_TRUE(fs::exists(path("started")));
  EXPECT_FALSE(fs::exists(path("cache/torch-2.8.0")));
}

TEST_F(Caches, AnInterruptedInstallOfPackagesLeavesNoFiles) {
  // An interpreter without Triton, in which pip never ends.
  writeProgram("python", R"(
[[ $2 != packages ]] || { echo '{"missing": ["triton"]}' >&3; exit; }
touch "$TMPDIR/download-$$" started
exec tail --pid $PPID -f /dev/null)");
  writeGraph("sound.graph", "input x f32[4]\ny = cos(x)\nreturn y");
  const std::string command = "run sound.graph --target triton --python bin/python";
  interrupted("KILL", command);
  ASSERT_THAT(shell("find cache tmp -name 'download*'").out, HasSubstr("download"));
  EXPECT_THAT(interrupted("TERM", command).err, HasSubstr("interrupted"));
  EXPECT_EQ(shell("find cache tmp -name 'download*' -o -name '*.partial'").out, "");
}

}  // namespace
}  // namespace tensift
