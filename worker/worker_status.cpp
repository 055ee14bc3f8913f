#include "worker/worker_status.h"

#include <dlfcn.h>
#include <execinfo.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <atomic>
#include <boost/core/demangle.hpp>
#include <csignal>
#include <cstring>
#include <span>

#include "support/error.h"

namespace tensift {
namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t kMaxGenerators = 64;

template <size_t capacity>
struct Text {
  std::array<char, capacity> characters;

  void set(std::string_view text) { characters[text.copy(characters.data(), capacity - 1)] = '\0'; }
  std::string get() const { return {characters.data(), strnlen(characters.data(), capacity)}; }
};

Text<1024>* fatalFrame = nullptr;

// Not async-signal-safe, but the process is lost anyway, and the supervisor ends one that hangs here.
void onFatalSignal(int signal) {
  std::array<void*, 64> frames{};
  const int depth = backtrace(frames.data(), frames.size());
  for (void* address : std::span(frames.data(), depth)) {
    Dl_info symbol{};
    if (dladdr(address, &symbol) == 0 || symbol.dli_sname == nullptr) continue;
    // A C++ function outside the standard library: abort and memcpy say nothing about the cause.
    const std::string_view name = symbol.dli_sname;
    if (!name.starts_with("_ZN") || name.starts_with("_ZNSt") || name.starts_with("_ZNKSt")) continue;
    fatalFrame->set(symbol.dli_sname);
    break;
  }
  backtrace_symbols_fd(frames.data(), depth, STDERR_FILENO);
  std::raise(signal);
}

}  // namespace

struct WorkerStatus::Page {
  std::atomic<Clock::rep> enteredAt;
  std::array<std::atomic<uint64_t>, kVerdictNames.size()> counts;
  size_t generator;
  std::array<std::atomic<uint64_t>, kMaxGenerators> programs;
  std::array<std::atomic<double>, kMaxGenerators> cpuSeconds;
  Text<32> stage;
  Text<1024> frame;
  Text<1 << 20> program;
  EdgeRecords edges;
};

WorkerStatus::WorkerStatus(const fs::path& folder) : folder_(folder) {
  const fs::path path = folder / "status";
  const int file = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
  // Allocated now, because on a full disk a later write to the mapping would be fatal.
  const int error = file < 0 ? errno : posix_fallocate(file, 0, sizeof(Page));
  void* memory = error != 0 ? MAP_FAILED : mmap(nullptr, sizeof(Page), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
  const int cause = error != 0 ? error : errno;
  close(file);
  if (memory == MAP_FAILED) throw SetupError(fmt::format("cannot map {}: {}", path.string(), std::strerror(cause)));
  page_ = static_cast<Page*>(memory);
}

WorkerStatus::~WorkerStatus() { munmap(page_, sizeof(Page)); }

void WorkerStatus::enter(std::string_view stage) {
  page_->stage.set(stage);
  page_->enteredAt = Clock::now().time_since_epoch().count();
}

void WorkerStatus::rest() {
  page_->enteredAt = 0;
  page_->stage.set("");
  page_->frame.set("");
}

void WorkerStatus::showProgram(std::string_view text) { page_->program.set(text); }

void WorkerStatus::showGenerator(size_t generator) { page_->generator = generator; }

// A dying worker may have written anywhere.
size_t WorkerStatus::generator() const { return page_->generator % kMaxGenerators; }

void WorkerStatus::count(Verdict verdict) {
  ++page_->counts[static_cast<size_t>(verdict)];
  ++page_->programs[generator()];
}

void WorkerStatus::charge(double cpuSeconds) { page_->cpuSeconds[generator()] += cpuSeconds; }

GeneratorTally WorkerStatus::takeTally(size_t generator) {
  return {page_->programs.at(generator).exchange(0), page_->cpuSeconds.at(generator).exchange(0)};
}

void WorkerStatus::recordFatalSignals() {
  fatalFrame = &page_->frame;
  // The first backtrace loads a library, which a handler cannot do with a broken heap.
  void* frame = nullptr;
  backtrace(&frame, 1);
  struct sigaction action{};
  action.sa_handler = onFatalSignal;
  action.sa_flags = SA_RESETHAND | SA_NODEFER;
  for (const int signal : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT}) sigaction(signal, &action, nullptr);
}

std::string WorkerStatus::stage() const { return page_->stage.get(); }

std::chrono::duration<double> WorkerStatus::timeInStage() const {
  const Clock::rep enteredAt = page_->enteredAt;
  return enteredAt == 0 ? Clock::duration() : Clock::now().time_since_epoch() - Clock::duration(enteredAt);
}

std::string WorkerStatus::program() const { return page_->program.get(); }

std::string WorkerStatus::frame() const {
  const std::string name = boost::core::demangle(page_->frame.get().c_str());
  return name.substr(0, name.find_first_of("(<["));
}

EdgeRecords& WorkerStatus::edges() { return page_->edges; }

VerdictCounts WorkerStatus::takeCounts() {
  VerdictCounts counts{};
  for (size_t i = 0; i < counts.size(); ++i) counts[i] = page_->counts[i].exchange(0);
  return counts;
}

}  // namespace tensift
