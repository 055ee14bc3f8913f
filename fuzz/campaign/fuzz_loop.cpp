#include "fuzz/campaign/fuzz_loop.h"

#include <fmt/format.h>
#include <sys/resource.h>

#include <set>

#include <ctime>
#include "corpus/seeds.h"
#include "fuzz/generators/names.h"
#include "fuzz/generators/random.h"
#include "fuzz/schedule/deep_edges.h"
#include "fuzz/schedule/generator_scheduler.h"
#include "graph/text/text.h"
#include "outcome/json.h"
#include "outcome/signature.h"
#include "store/programs.h"
#include "support/text.h"

extern "C" int LLVMFuzzerRunDriver(int* argc, char*** argv, int (*testOneInput)(const uint8_t*, size_t));

namespace tensift {
namespace {

constexpr size_t kMaxProgramBytes = 1 << 14;
constexpr uint64_t kRunsPerReport = 256;
constexpr long kMaxResidentKilobytes = 4L << 20;
// What libFuzzer's callback returns to keep an input out of the corpus.
// The others try its opaque calls, and find the bugs of eager.
constexpr double kShareWithRulesOnly = 0.8;
constexpr int kReject = -1;

// For `markNovel`.
__attribute__((used, section("__libfuzzer_extra_counters"))) std::array<uint8_t, 1 << 14> extraCounters;

std::optional<Graph> parseOrNothing(std::string_view text) {
  try {
    return parseGraph(text);
  } catch (const GraphError&) {
    return std::nullopt;
  }
}

double cpuSecondsNow() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + (static_cast<double>(time.tv_nsec) / 1e9);
}

bool hasSwollen() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss > kMaxResidentKilobytes;
}

class FuzzLoop {
 public:
  FuzzLoop(FuzzOrders orders, Runner& target, WorkerStatus& status, Channel& channel)
      : orders_(std::move(orders)),
        target_(target),
        status_(status),
        channel_(channel),
        random_(orders_.seed),
        deepEdges_(status),
        scheduler_(orders_.generators, false, orders_.isGuided),
        positions_(generators().size(), orders_.seed >> 32U) {
    if (orders_.runsSeeds) seeds_ = seedPrograms();
    std::erase_if(seeds_, [&](const Graph& seed) { return !orders_.filter.admits(seed); });
    if (!orders_.distilsCorpus) return;
    for (const fs::path& file : keptPrograms(orders_.corpus)) onProbation_[stableHash(readIfStillThere(file))] = file;
  }

  // The first inputs are empty, and a corpus file may be anything.
  size_t propose(std::string_view parentText, std::string_view donorText, std::span<uint8_t> out) {
    startedAt_ = cpuSecondsNow();
    status_.enter(kEagerStage);
    if (parentText != latestText_) {
      parent_ = parseOrNothing(parentText);
    } else if (isWorthMutating_) {
      parent_ = std::move(latest_);
    }
    std::optional<Graph> graph;
    std::string text;
    while (text.empty() || text.size() > out.size()) {
      graph = next(parent_, donorText);
      if (!graph) continue;
      dropInductorOptions(*graph);
      orders_.filter.setOptionsOf(*graph);
      text = printGraph(*graph);
    }
    isProposal_ = true;
    latest_ = std::move(graph);
    latestText_ = std::move(text);
    return latestText_.copy(reinterpret_cast<char*>(out.data()), out.size());
  }

  int test(std::string_view text) {
    const bool isProposal = std::exchange(isProposal_, false);
    if (!isProposal) latest_ = parseOrNothing(latestText_ = text);
    const std::optional<Graph>& graph = latest_;
    if (!graph || (!isProposal && !orders_.filter.admits(*graph))) return kReject;
    if (!isProposal && !orders_.replaysCorpus) {
      markNovel();
      return 0;
    }
    if (!isProposal) status_.showGenerator(seedsNumber());
    status_.showProgram(text);
    const Outcome outcome = runOrDecline([&] { return target_.explore(*graph); });
    status_.rest();
    if (isProposal) status_.count(outcome.verdict);
    // The mutants of any other program would mostly share its verdict, which costs much and tells nothing.
    isWorthMutating_ = outcome.verdict == Verdict::Ok || outcome.verdict == Verdict::Unsupported;
    // So that a program which is partly left to eager is the parent only for the edges that need that.
    const size_t size = text.size() + (outcome.verdict == Verdict::Unsupported ? kMaxProgramBytes / 4 : 0);
    const bool isNovel = reportNews(*graph, isWorthMutating_ ? size : SIZE_MAX);
    if (!isProposal) endProbation(text, isNovel || outcome.isBug());
    double yield = isNovel ? 1 : 0;
    if (outcome.isBug()) {
      channel_.send({{"finding", outcome}, {"graph", text}});
      if (channel_.receive().value_or(Json::object()).value("is_new", false)) yield += GeneratorScheduler::kYieldOfBug;
    }
    if (isProposal) charge(*graph, yield);
    if (isProposal && outcome.verdict == Verdict::Unsupported) ++unsupported_[reasonOf(outcome)];
    if (isProposal && (++runs_ == orders_.runs || hasSwollen())) {
      sendReasons();
      channel_.send({{"done", true}});
      std::_Exit(0);
    }
    if (isProposal && runs_ % kRunsPerReport == 0) sendReasons();
    return isWorthMutating_ && orders_.isGuided ? 0 : kReject;
  }

 private:
  std::optional<Graph> next(const std::optional<Graph>& offered, std::string_view donorText) {
    if (!seeds_.empty()) {
      Graph seed = std::move(seeds_.back());
      seeds_.pop_back();
      status_.showGenerator(seedsNumber());
      return seed;
    }
    const TrialHook onTrial = [&](const Graph& trial) {
      orders_.backoff.steerAround(trial, random_);
      status_.showProgram(printGraph(trial));
    };
    const size_t generator = scheduler_.choose();
    status_.showGenerator(generator);
    orders_.filter.keepsToRules = random_.chance(kShareWithRulesOnly);
    const bool needsParents = generators()[generator].needsParents;
    const Graph* parent = generators()[generator].prefersDeepParents ? deepEdges_.pick(random_) : nullptr;
    if (parent == nullptr && offered) parent = &*offered;
    if (needsParents && parent == nullptr)
      return generateProgram(random_, random_.between(1, 10), onTrial, orders_.filter);
    const std::optional<Graph> donor = needsParents && !donorText.empty() ? parseOrNothing(donorText) : std::nullopt;
    std::optional<Graph> graph =
        tryGenerator(generator, {random_, onTrial, orders_.filter, std::nullopt, positions_[generator]++, parent,
                                 donor ? &*donor : nullptr, nullptr, limits_});
    if (!graph) scheduler_.noteFailure(generator);
    return graph;
  }

  void charge(const Graph& graph, double yield) {
    const double seconds = cpuSecondsNow() - startedAt_;
    status_.charge(seconds);
    scheduler_.note(status_.generator(), orders_.isRepeatable ? static_cast<double>(graph.nodes.size() + 1) : seconds,
                    yield);
  }

  void sendReasons() { channel_.send({{"unsupported", std::exchange(unsupported_, {})}}); }

  // Lights a counter that no input has lit before, so that libFuzzer keeps this one.
  void markNovel() { extraCounters[novelInputs_++ % extraCounters.size()] = 1; }

  // libFuzzer replays the smallest first.
  void endProbation(std::string_view text, bool isKept) {
    const auto entry = onProbation_.extract(stableHash(text));
    std::error_code ignored;
    if (entry && !isKept) fs::remove(entry.mapped(), ignored);
  }

  // Whether it has reached a new edge.
  bool reportNews(const Graph& graph, size_t size) {
    Json news;
    const NewCoverage reached = target_.takeNewCoverage(size);
    if (isWorthMutating_ && orders_.isGuided) deepEdges_.note(graph, reached.smallest);
    for (const uint32_t point : reached.fresh) {
      if (coverage_.insert(point).second) news["coverage"].push_back(point);
    }
    if (!news.is_null()) markNovel();

    for (const Node& node : graph.nodes) {
      const Operator* row = findOperator(node.op);
      if (row != nullptr && operators_.insert(row->name).second) news["operators"].push_back(row->name);
    }
    if (!news.is_null()) channel_.send(news);
    return news.contains("coverage");
  }

  FuzzOrders orders_;
  TargetLimits limits_{
      .takesInductorOptions = false, .takesSubclasses = false, .callsAtOtherSizes = 2, .shareOfSituations = 0.3};
  Runner& target_;
  WorkerStatus& status_;
  Channel& channel_;
  Random random_;
  DeepEdges deepEdges_;
  GeneratorScheduler scheduler_;
  // By generator.
  std::vector<uint64_t> positions_;
  std::vector<Graph> seeds_;
  // libFuzzer mostly asks for a mutant of the latest program, which then need not be read again.
  std::string latestText_;
  std::optional<Graph> latest_;
  bool isWorthMutating_ = true;
  std::optional<Graph> parent_;
  // The files of the corpus that are yet to be replayed, by the hash of their text.
  std::map<uint64_t, fs::path> onProbation_;
  std::set<uint32_t> coverage_;
  std::set<std::string_view> operators_;
  std::map<std::string, uint64_t> unsupported_;
  uint64_t runs_ = 0;
  size_t novelInputs_ = 0;
  // The input about to be tested comes from `propose`, not from the corpus folder.
  bool isProposal_ = false;
  double startedAt_ = 0;
};

// libFuzzer's callbacks take no context.
FuzzLoop* activeLoop = nullptr;

std::string_view textOf(const uint8_t* data, size_t size) { return {reinterpret_cast<const char*>(data), size}; }

}  // namespace

void runFuzzLoop(const FuzzOrders& orders, const fs::path& scratch, Runner& target, WorkerStatus& status,
                 Channel& channel) {
  FuzzLoop loop(orders, target, status, channel);
  activeLoop = &loop;
  // Deaths, hangs and memory are the supervisor's to watch. To libFuzzer, a seed of 0 means the time of day.
  // Each edge keeps its smallest program, in which a mutation is the most likely to hit what matters, and newer ones
  // are favoured: weighing them by entropy found the planted faults more slowly than no guidance at all.
  // It saves every slow input, by default in the current folder.
  std::vector<std::string> flags{"tensift-worker",
                                 orders.corpus,
                                 fmt::format("-seed={}", 1 + (orders.seed % INT32_MAX)),
                                 fmt::format("-max_len={}", kMaxProgramBytes),
                                 fmt::format("-reload={}", orders.sharesCorpus ? 10 : 0),
                                 fmt::format("-artifact_prefix={}/", scratch.string()),
                                 "-shrink=1",
                                 "-entropic=0",
                                 "-len_control=0",
                                 "-timeout=0",
                                 "-rss_limit_mb=0",
                                 "-verbosity=0",
                                 "-print_funcs=0"};
  for (const char* signal : {"segv", "bus", "abrt", "ill", "fpe", "trap", "int", "term", "xfsz", "usr1", "usr2"}) {
    flags.push_back(fmt::format("-handle_{}=0", signal));
  }
  std::vector<char*> pointers;
  pointers.reserve(flags.size());
  for (std::string& flag : flags) pointers.push_back(flag.data());
  int count = static_cast<int>(pointers.size());
  char** arguments = pointers.data();
  std::_Exit(LLVMFuzzerRunDriver(
      &count, &arguments, [](const uint8_t* data, size_t size) { return activeLoop->test(textOf(data, size)); }));
}

}  // namespace tensift

extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t maxSize, unsigned /*seed*/) {
  return tensift::activeLoop->propose(tensift::textOf(data, size), "", {data, maxSize});
}

extern "C" size_t LLVMFuzzerCustomCrossOver(const uint8_t* parent, size_t parentSize, const uint8_t* donor,
                                            size_t donorSize, uint8_t* out, size_t maxSize, unsigned /*seed*/) {
  return tensift::activeLoop->propose(tensift::textOf(parent, parentSize), tensift::textOf(donor, donorSize),
                                      {out, maxSize});
}
