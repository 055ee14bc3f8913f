#include "worker/sandbox.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include "targets/sandbox_policy.h"
#include "tests/helpers.h"
#include "worker/linux_abi.h"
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
    if (isConfined) {
      launch.confinement = confinementFor(spec, path("inside"));
      const fs::path preloads = ownExecutable().parent_path().parent_path() / "lib/tensift";
      launch.confinement->readable.push_back(preloads);
      launch.environment = {{"LD_LIBRARY_PATH", preloads}, {"LD_PRELOAD", "libtensift-preload.so"}};
    }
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

TEST_F(Confined, MovesFilesBetweenItsFoldersUnderTheFirstLandlock) {
  // A further ruleset that does not know the right to move files forbids that as the first Landlock does.
  const std::string firstLandlock = fmt::format(
      "import ctypes; call = ctypes.CDLL(None).syscall; assert ctypes.CDLL(None).prctl(38, 1, 0, 0, 0) == 0\n"
      "assert call({}, call({}, ctypes.byref(ctypes.c_uint64({})), 8, 0), 0) == 0\n",
      landlock::kRestrictSelf, landlock::kCreateRuleset, landlock::kMakeBlockDevice);
  for (const char* move : {"os.replace('inside/new/file', 'inside/file')",
                           "os.rename('new/file', 'file', src_dir_fd=(d := os.open('inside', 0)), dst_dir_fd=d)"}) {
    writeFile(path("inside/file"), "old");
    writeFile(path("inside/new/file"), "new");
    fs::permissions(path("inside/new/file"), fs::perms::owner_all);
    EXPECT_FALSE(succeeds(firstLandlock + move, false));
    EXPECT_THAT(readFile(path("log")), HasSubstr("Invalid cross-device link"));
    EXPECT_TRUE(succeeds(firstLandlock + move)) << readFile(path("log"));
    EXPECT_EQ(readFile(path("inside/file")), "new");
    EXPECT_EQ(fs::status(path("inside/file")).permissions(), fs::perms::owner_all);
    EXPECT_EQ(shell("find inside -type f").out, "inside/file\n");
  }
  EXPECT_FALSE(succeeds(firstLandlock + "os.replace('inside/file', 'outside/kept')"));
  EXPECT_FALSE(succeeds(firstLandlock + "os.replace('outside/kept', 'inside/file')"));
  EXPECT_EQ(shell("cat outside/*").out, "content");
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

// A datagram socket of the test's own, outside the sandbox.
class BesideASocket : public Confined {
 protected:
  BesideASocket() {
    sockaddr_un address{AF_UNIX, {}};
    path("socket").string().copy(address.sun_path, sizeof(address.sun_path) - 1);
    EXPECT_EQ(bind(socket_, reinterpret_cast<sockaddr*>(&address), sizeof(address)), 0);
  }
  ~BesideASocket() override {
    close(socket_);
    close(inherited_);
  }

  bool reaches(const std::string& python, bool isConfined) const {
    succeeds(python, isConfined);
    char byte = 0;
    return recv(socket_, &byte, 1, MSG_DONTWAIT) == 1;
  }

  int socket_ = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  // Numbered above the channel, which would take its place.
  int inherited_ = fcntl(socket_, F_DUPFD, kChannelDescriptor + 1);
};

TEST_F(BesideASocket, NoDatagramLeaves) {
  for (const std::string& sender : std::vector<std::string>{
           "socket.socketpair(type=socket.SOCK_DGRAM)[0]", "socket.socketpair(type=socket.SOCK_RAW)[0]",
           fmt::format("socket.socket(fileno=os.dup({}))", inherited_)}) {
    for (const char* call : {".sendto(b'x', 'socket')", ".sendmsg([b'x'], [], 0, 'socket')"}) {
      EXPECT_TRUE(reaches(sender + call, false)) << sender << call;
      EXPECT_FALSE(reaches(sender + call, true)) << sender << call;
    }
  }
}

TEST_F(BesideASocket, AConnectedPairTalksOnlyToItself) {
  for (const char* type : {"SOCK_STREAM", "SOCK_SEQPACKET"}) {
    const std::string pair = fmt::format("a, b = socket.socketpair(type=socket.{})\n", type);
    EXPECT_TRUE(succeeds(pair + "a.send(b'x'); assert b.recv(1) == b'x'")) << type;
    EXPECT_FALSE(reaches(pair + "a.sendto(b'x', 'socket')", true)) << type;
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
