#include "worker/process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <cstring>
#include <fstream>
#include <thread>
#include <tuple>

#include <sstream>
#include "support/error.h"

namespace tensift {
namespace {

constexpr std::streamoff kLastWordsBytes = 4000;

std::vector<std::string> environmentFor(const Launch& launch) {
  std::vector<std::string> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string name(*entry, std::strcspn(*entry, "="));
    const bool isWithheld = launch.confinement && std::ranges::count(launch.confinement->variables, name) == 0;
    if (!isWithheld && !launch.environment.contains(name)) entries.emplace_back(*entry);
  }
  for (const auto& [name, value] : launch.environment) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

std::vector<char*> pointersTo(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

// Runs between fork and exec of a threaded process, so it must not allocate.
[[noreturn]] void become(const Launch& launch, char** command, char** environment, int socket, pid_t parent,
                         const Sandbox* sandbox) {
  if (launch.ownGroup) setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() != parent) _exit(1);
  const rlimit noCoreFiles{0, 0};
  setrlimit(RLIMIT_CORE, &noCoreFiles);
  // A miscompiled program may eat all memory; the kernel should then end it, and not the campaign or the user's work.
  std::ignore = write(open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC), "1000", 4);
  // Through a copy, since dup2 onto itself would leave the descriptor to be closed by exec.
  dup2(fcntl(socket, F_DUPFD_CLOEXEC, kChannelDescriptor + 1), kChannelDescriptor);
  dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
  if (!launch.log.empty())
    dup2(open(launch.log.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600), STDERR_FILENO);
  dup2(STDERR_FILENO, STDOUT_FILENO);
  if (sandbox == nullptr || sandbox->enter()) execvpe(command[0], command, environment);
  dprintf(STDERR_FILENO, "cannot run %s: %s\n", command[0], std::strerror(errno));
  _exit(127);
}

// The C library names signals only from glibc 2.32 on. These are the ones that end a process by default.
std::string nameOfSignal(int signal) {
  static const std::map<int, std::string> kNames{
      {SIGHUP, "SIGHUP"},   {SIGINT, "SIGINT"},   {SIGQUIT, "SIGQUIT"},     {SIGILL, "SIGILL"},
      {SIGTRAP, "SIGTRAP"}, {SIGABRT, "SIGABRT"}, {SIGBUS, "SIGBUS"},       {SIGFPE, "SIGFPE"},
      {SIGKILL, "SIGKILL"}, {SIGUSR1, "SIGUSR1"}, {SIGSEGV, "SIGSEGV"},     {SIGUSR2, "SIGUSR2"},
      {SIGPIPE, "SIGPIPE"}, {SIGALRM, "SIGALRM"}, {SIGTERM, "SIGTERM"},     {SIGSTKFLT, "SIGSTKFLT"},
      {SIGXCPU, "SIGXCPU"}, {SIGXFSZ, "SIGXFSZ"}, {SIGVTALRM, "SIGVTALRM"}, {SIGPROF, "SIGPROF"},
      {SIGPOLL, "SIGPOLL"}, {SIGPWR, "SIGPWR"},   {SIGSYS, "SIGSYS"}};
  return kNames.contains(signal) ? kNames.at(signal) : fmt::format("SIG{}", signal);
}

std::string lastWords(const fs::path& log) {
  std::ifstream file(log, std::ios::binary | std::ios::ate);
  // A script could point the log at a file that it may not read.
  if (!file || fs::is_symlink(log)) return "";
  file.seekg(-std::min<std::streamoff>(file.tellg(), kLastWordsBytes), std::ios::end);
  return {std::istreambuf_iterator<char>(file), {}};
}

}  // namespace

std::map<std::string, std::string> keepingUsers(const std::map<std::string, std::string>& variables) {
  std::map<std::string, std::string> all = variables;
  for (const auto& [name, value] : variables) {
    if (const char* users = std::getenv(name.c_str())) all["TENSIFT_USERS_" + name] = users;
  }
  return all;
}

Process::Process(const Launch& launch) : ownGroup_(launch.ownGroup), log_(launch.log) {
  // Orphans of the group come back to us, so that we can wait for them and count their CPU time.
  if (ownGroup_) prctl(PR_SET_CHILD_SUBREAPER, 1);
  std::array<int, 2> ends{};
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
    throw SetupError(fmt::format("cannot open a socket to a worker: {}", std::strerror(errno)));
  }
  channel_ = std::make_unique<Channel>(ends[0]);
  const Channel childsEnd(ends[1]);
  std::vector<std::string> command = launch.command;
  std::vector<std::string> environment = environmentFor(launch);
  std::vector<char*> commandPointers = pointersTo(command);
  std::vector<char*> environmentPointers = pointersTo(environment);
  const auto sandbox = launch.confinement ? std::make_unique<Sandbox>(*launch.confinement) : nullptr;
  const pid_t parent = getpid();
  pid_ = fork();
  if (pid_ < 0) throw SetupError(fmt::format("cannot start {}: {}", command[0], std::strerror(errno)));
  if (pid_ == 0) become(launch, commandPointers.data(), environmentPointers.data(), ends[1], parent, sandbox.get());
  // Here too, or the group might not exist yet when we come to end it.
  if (ownGroup_) setpgid(pid_, pid_);
}

Process::~Process() {
  if (status_ && !ownGroup_) return;
  const pid_t victims = ownGroup_ ? -pid_ : pid_;
  kill(victims, SIGKILL);
  while (waitpid(victims, nullptr, 0) > 0 || errno == EINTR) {
  }
}

void Process::askToEnd() {
  if (!hasEnded()) kill(ownGroup_ ? -pid_ : pid_, SIGTERM);
}

bool Process::hasEnded() {
  if (int status = 0; !status_ && waitpid(pid_, &status, WNOHANG) == pid_) status_ = status;
  return status_.has_value();
}

std::optional<Json> Process::receive(std::chrono::milliseconds patience) {
  std::optional<Json> message = channel_->receive(patience);
  // The socket closes a moment before its process can be waited for.
  if (!message && channel_->isClosed() && !hasEnded()) std::this_thread::sleep_for(std::chrono::milliseconds(2));
  return message;
}

double Process::cpuSeconds() const {
  double ticks = 0;
  for (const pid_t process : descendantsOf(pid_)) {
    const std::string stat = readIfStillThere(fmt::format("/proc/{}/stat", process));
    std::istringstream fields(stat.substr(stat.rfind(')') + 1));
    // From the twelfth field after the name: user and system time, its own and that of the children it has waited for.
    std::string field;
    for (int index = 1; index <= 15 && fields >> field; ++index) ticks += index >= 12 ? std::stod(field) : 0;
  }
  return ticks / static_cast<double>(sysconf(_SC_CLK_TCK));
}

std::vector<pid_t> descendantsOf(pid_t process) {
  std::vector<pid_t> processes{process};
  for (size_t i = 0; i < processes.size(); ++i) {
    std::error_code error;
    fs::directory_iterator thread(fmt::format("/proc/{}/task", processes[i]), error);
    for (; !error && thread != fs::directory_iterator(); thread.increment(error)) {
      std::ifstream children(thread->path() / "children");
      for (pid_t child = 0; children >> child;) processes.push_back(child);
    }
  }
  return processes;
}

Failure deathOf(int status, const fs::path& log) {
  return {.type = WIFSIGNALED(status) ? nameOfSignal(WTERMSIG(status)) : fmt::format("exit({})", WEXITSTATUS(status)),
          .message = "the process died",
          .trace = lastWords(log),
          .processDied = true};
}

}  // namespace tensift
