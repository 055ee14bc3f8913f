#include "worker/sandbox.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/capability.h>
#include <linux/seccomp.h>
#include <seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <memory>
#include <set>

#include "support/error.h"
#include "worker/channel.h"
#include "worker/linux_abi.h"

namespace tensift {
namespace {

constexpr uint64_t kWrites = landlock::kWriteFile | landlock::kRemoveFolder | landlock::kRemoveFile |
                             landlock::kMakeCharacterDevice | landlock::kMakeFolder | landlock::kMakeFile |
                             landlock::kMakeSocket | landlock::kMakePipe | landlock::kMakeBlockDevice |
                             landlock::kMakeLink;
constexpr uint64_t kReads = landlock::kReadFile | landlock::kReadFolder;
constexpr uint64_t kDeviceNodes = landlock::kMakeCharacterDevice | landlock::kMakeBlockDevice;

// A ring could open a socket without the system call, and Landlock learned of truncate late.
constexpr std::array kDenied{"connect",  "accept", "accept4",          "io_uring_setup",
                             "truncate", "reboot", "open_by_handle_at"};
// These succeed and do nothing, since copying a file uses them and Landlock cannot keep them to one folder. The first
// two would take a process out of the group that we end.
constexpr std::array kIgnored{"setsid",      "setpgid",      "chmod",        "fchmod",       "fchmodat",  "fchmodat2",
                              "chown",       "lchown",       "fchown",       "fchownat",     "utime",     "utimes",
                              "futimesat",   "utimensat",    "setxattr",     "lsetxattr",    "fsetxattr", "setxattrat",
                              "removexattr", "lremovexattr", "fremovexattr", "removexattrat"};

int64_t landlockVersion() { return syscall(landlock::kCreateRuleset, nullptr, 0, landlock::kAskVersion); }

// With the others, root reads the environment and memory of any process, whatever Landlock says.
bool keepOnlyFileCapabilities() {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, 2> sets{};
  if (syscall(SYS_capget, &header, sets.data()) != 0) return false;
  const uint32_t kept = sets[0].effective & (CAP_TO_MASK(CAP_DAC_OVERRIDE) | CAP_TO_MASK(CAP_DAC_READ_SEARCH));
  sets = {{{kept, kept, 0}, {}}};
  return syscall(SYS_capset, &header, sets.data()) == 0;
}

// As a program, since the library may not allocate between fork and exec.
std::vector<sock_filter> systemCallFilter() {
  const std::unique_ptr<void, void (*)(void*)> rules(seccomp_init(SCMP_ACT_ALLOW), seccomp_release);
  const auto check = [](int result) {
    if (result < 0) throw SetupError(fmt::format("cannot set up a sandbox: {}", std::strerror(-result)));
  };
  const auto answer = [&](const char* call, int error, const std::vector<scmp_arg_cmp>& when = {}) {
    check(seccomp_rule_add_array(rules.get(), SCMP_ACT_ERRNO(error), seccomp_syscall_resolve_name(call), when.size(),
                                 when.data()));
  };
  const auto allowOnlyLocal = [&](const char* call, const std::set<scmp_datum_t>& types) {
    answer(call, EACCES, {{0, SCMP_CMP_NE, AF_UNIX, 0}});
    constexpr scmp_datum_t kTypeMask = 0xf;
    for (scmp_datum_t type = 0; type <= kTypeMask; ++type) {
      if (!types.contains(type)) answer(call, EACCES, {{1, SCMP_CMP_MASKED_EQ, kTypeMask, type}});
    }
  };
  check(seccomp_attr_set(rules.get(), SCMP_FLTATR_ACT_BADARCH, SCMP_ACT_ERRNO(ENOSYS)));
  for (const char* call : kDenied) answer(call, EACCES);
  for (const char* call : kIgnored) answer(call, 0);
  // CUDA's driver does not start without a socket of this kind, which carries nothing unless it is connected.
  allowOnlyLocal("socket", {SOCK_SEQPACKET});
  // A datagram socket sends to any address that it is given, also when it is one of a pair.
  allowOnlyLocal("socketpair", {SOCK_SEQPACKET, SOCK_STREAM});
  for (const char* call : {"bind", "listen"}) answer(call, 0);
  // Its flags are out of a filter's sight, and callers fall back on openat.
  answer("openat2", ENOSYS);
  // Before Linux 6.2, Landlock lets a file be emptied by opening it for anything but writing.
  for (const auto& [call, flags] : {std::pair("open", 1U), {"openat", 2U}}) {
    for (const scmp_datum_t mode : {O_RDONLY, O_ACCMODE})
      answer(call, EACCES, {{flags, SCMP_CMP_MASKED_EQ, O_TRUNC | O_ACCMODE, O_TRUNC | mode}});
  }
  // Given more room than the program needs, libseccomp 2.6.0 fills it from beyond the program's end.
  size_t bytes = 0;
  check(seccomp_export_bpf_mem(rules.get(), nullptr, &bytes));
  std::vector<sock_filter> filter(bytes / sizeof(sock_filter));
  check(seccomp_export_bpf_mem(rules.get(), filter.data(), &bytes));
  return filter;
}

}  // namespace

bool canSandbox() { return landlockVersion() > 0 && prctl(PR_GET_SECCOMP) >= 0; }

Sandbox::Sandbox(const Confinement& confinement)
    : filter_(systemCallFilter()), memoryLimit_(sysconf(_SC_PHYS_PAGES) / 2 * sysconf(_SC_PAGESIZE)) {
  const int64_t version = landlockVersion();
  const landlock::Ruleset ruleset{
      kReads | kWrites | (version >= 2 ? landlock::kRefer : 0) | (version >= 3 ? landlock::kTruncate : 0), 0,
      version >= 6 ? landlock::kScopeSignals : 0};
  ruleset_ = static_cast<int>(syscall(landlock::kCreateRuleset, &ruleset, sizeof(ruleset), 0));
  if (ruleset_ < 0) throw SetupError(fmt::format("cannot set up a sandbox: {}", std::strerror(errno)));
  allow(confinement.writable, ruleset.files & ~kDeviceNodes);
  std::error_code ignored;
  for (const fs::path& path : confinement.readable)
    allow(path, fs::is_directory(path, ignored) ? kReads : landlock::kReadFile);
  for (const fs::path& path : confinement.listable) allow(path, landlock::kReadFolder);
  for (const fs::directory_entry& device : fs::directory_iterator("/dev")) {
    const std::string name = device.path().filename();
    if (name == "null" || name == "zero" || name.starts_with("nvidia"))
      allow(device, landlock::kReadFile | landlock::kWriteFile);
  }
}

Sandbox::~Sandbox() { close(ruleset_); }

void Sandbox::allow(const fs::path& path, uint64_t access) const {
  const landlock::PathRule rule{access, open(path.c_str(), O_PATH | O_CLOEXEC)};
  syscall(landlock::kAddRule, ruleset_, landlock::kPathRule, &rule, 0);
  close(rule.descriptor);
}

bool Sandbox::enter() const {
  rlimit memory{};
  getrlimit(RLIMIT_DATA, &memory);
  memory.rlim_cur = memory.rlim_max = std::min<rlim_t>(memory.rlim_cur, memoryLimit_);
  const sock_fprog program{static_cast<uint16_t>(filter_.size()), const_cast<sock_filter*>(filter_.data())};
  // A socket or a file that tensift was started with is open already, so no rule would apply to it.
  if (syscall(kCloseRange, kChannelDescriptor + 1, ~0U, kCloseRangeOnExec) != 0) return false;
  return setrlimit(RLIMIT_DATA, &memory) == 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         keepOnlyFileCapabilities() && syscall(landlock::kRestrictSelf, ruleset_, 0) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

}  // namespace tensift
