#include "targets/sandbox.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/audit.h>
#include <linux/capability.h>
#include <linux/landlock.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "support/error.h"

namespace tensift {
namespace {

#ifdef __x86_64__
constexpr uint32_t kArchitecture = AUDIT_ARCH_X86_64;
#else
constexpr uint32_t kArchitecture = AUDIT_ARCH_AARCH64;
#endif

// Newer than the headers that we build with. System calls this new have one number on every architecture.
constexpr uint64_t kRefer = 1U << 13U;
constexpr uint64_t kTruncate = 1U << 14U;
constexpr uint64_t kScopeSignals = 1U << 1U;
constexpr uint32_t kOpenat2 = 437;
constexpr uint32_t kFchmodat2 = 452;
constexpr uint32_t kSetxattrat = 463;
constexpr uint32_t kRemovexattrat = 466;
constexpr uint32_t kFirstX32Call = 0x40000000;

struct Ruleset {
  uint64_t files;
  uint64_t network;
  uint64_t scopes;
};

constexpr uint64_t kWrites = LANDLOCK_ACCESS_FS_WRITE_FILE | LANDLOCK_ACCESS_FS_REMOVE_DIR |
                             LANDLOCK_ACCESS_FS_REMOVE_FILE | LANDLOCK_ACCESS_FS_MAKE_CHAR |
                             LANDLOCK_ACCESS_FS_MAKE_DIR | LANDLOCK_ACCESS_FS_MAKE_REG | LANDLOCK_ACCESS_FS_MAKE_SOCK |
                             LANDLOCK_ACCESS_FS_MAKE_FIFO | LANDLOCK_ACCESS_FS_MAKE_BLOCK | LANDLOCK_ACCESS_FS_MAKE_SYM;
constexpr uint64_t kReads = LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_READ_DIR;
constexpr uint64_t kDeviceNodes = LANDLOCK_ACCESS_FS_MAKE_CHAR | LANDLOCK_ACCESS_FS_MAKE_BLOCK;

// A ring could open a socket without the system call, and Landlock learned of truncate late.
constexpr auto kDenied =
    std::to_array<uint32_t>({SYS_socket, SYS_io_uring_setup, SYS_truncate, SYS_reboot, SYS_open_by_handle_at});

// These succeed and do nothing, since copying a file uses them and Landlock cannot keep them to one folder. The first
// two would take a process out of the group that we end.
constexpr auto kIgnored = std::to_array<uint32_t>({
    SYS_setsid,      SYS_setpgid,      SYS_fchmod,       SYS_fchmodat,   kFchmodat2,    SYS_fchown,
    SYS_fchownat,    SYS_utimensat,    SYS_setxattr,     SYS_lsetxattr,  SYS_fsetxattr, kSetxattrat,
    SYS_removexattr, SYS_lremovexattr, SYS_fremovexattr, kRemovexattrat,
#ifdef __x86_64__
    SYS_chmod,       SYS_chown,        SYS_lchown,       SYS_utime,      SYS_utimes,    SYS_futimesat,
#endif
});

int64_t landlockVersion() { return syscall(SYS_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION); }

// With the others, root reads the environment and memory of any process, whatever Landlock says.
bool keepOnlyFileCapabilities() {
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, 2> sets{};
  if (syscall(SYS_capget, &header, sets.data()) != 0) return false;
  const uint32_t kept = sets[0].effective & (CAP_TO_MASK(CAP_DAC_OVERRIDE) | CAP_TO_MASK(CAP_DAC_READ_SEARCH));
  sets = {{{kept, kept, 0}, {}}};
  return syscall(SYS_capset, &header, sets.data()) == 0;
}

std::vector<sock_filter> systemCallFilter() {
  std::vector<sock_filter> filter{
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, arch)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, kArchitecture, 1, 0),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JGE | BPF_K, kFirstX32Call, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
  };
  const auto answer = [&](uint32_t call, uint32_t error) {
    filter.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1));
    filter.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | error));
  };
  for (const uint32_t call : kDenied) answer(call, EACCES);
  for (const uint32_t call : kIgnored) answer(call, 0);
  // Its flags are out of a filter's sight, and callers fall back on openat.
  answer(kOpenat2, ENOSYS);
  // Before Linux 6.2, Landlock lets a file be emptied by opening it for anything but writing.
  const auto refuseEmptying = [&](uint32_t call, uint32_t argument) {
    const auto flags = static_cast<uint32_t>(offsetof(seccomp_data, args) + (argument * sizeof(uint64_t)));
    filter.insert(
        filter.end(),
        {BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 6), BPF_STMT(BPF_LD | BPF_W | BPF_ABS, flags),
         BPF_STMT(BPF_ALU | BPF_AND | BPF_K, O_TRUNC | O_ACCMODE),
         BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, O_TRUNC | O_RDONLY, 2, 0),
         BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, O_TRUNC | O_ACCMODE, 1, 0), BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
         BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EACCES)});
  };
  refuseEmptying(SYS_openat, 2);
#ifdef __x86_64__
  refuseEmptying(SYS_open, 1);
#endif
  filter.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
  return filter;
}

}  // namespace

bool canSandbox() { return landlockVersion() > 0 && prctl(PR_GET_SECCOMP) >= 0; }

Sandbox::Sandbox(const Confinement& confinement)
    : filter_(systemCallFilter()), memoryLimit_(sysconf(_SC_PHYS_PAGES) / 2 * sysconf(_SC_PAGESIZE)) {
  const int64_t version = landlockVersion();
  const Ruleset ruleset{kReads | kWrites | (version >= 2 ? kRefer : 0) | (version >= 3 ? kTruncate : 0), 0,
                        version >= 6 ? kScopeSignals : 0};
  ruleset_ = static_cast<int>(syscall(SYS_landlock_create_ruleset, &ruleset, sizeof(ruleset), 0));
  if (ruleset_ < 0) throw SetupError(fmt::format("cannot set up a sandbox: {}", std::strerror(errno)));
  allow(confinement.writable, ruleset.files & ~kDeviceNodes);
  std::error_code ignored;
  for (const fs::path& path : confinement.readable)
    allow(path, fs::is_directory(path, ignored) ? kReads : LANDLOCK_ACCESS_FS_READ_FILE);
  for (const fs::path& path : confinement.listable) allow(path, LANDLOCK_ACCESS_FS_READ_DIR);
  for (const fs::directory_entry& device : fs::directory_iterator("/dev")) {
    const std::string name = device.path().filename();
    if (name == "null" || name == "zero" || name.starts_with("nvidia"))
      allow(device, LANDLOCK_ACCESS_FS_READ_FILE | LANDLOCK_ACCESS_FS_WRITE_FILE);
  }
}

Sandbox::~Sandbox() { close(ruleset_); }

void Sandbox::allow(const fs::path& path, uint64_t access) const {
  const landlock_path_beneath_attr rule{access, open(path.c_str(), O_PATH | O_CLOEXEC)};
  syscall(SYS_landlock_add_rule, ruleset_, LANDLOCK_RULE_PATH_BENEATH, &rule, 0);
  close(rule.parent_fd);
}

bool Sandbox::enter() const {
  rlimit memory{};
  getrlimit(RLIMIT_DATA, &memory);
  memory.rlim_cur = memory.rlim_max = std::min<rlim_t>(memory.rlim_cur, memoryLimit_);
  const sock_fprog program{static_cast<uint16_t>(filter_.size()), const_cast<sock_filter*>(filter_.data())};
  return setrlimit(RLIMIT_DATA, &memory) == 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
         keepOnlyFileCapabilities() && syscall(SYS_landlock_restrict_self, ruleset_, 0) == 0 &&
         prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0;
}

}  // namespace tensift
