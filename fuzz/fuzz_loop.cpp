#include "fuzz/fuzz_loop.h"

#include <fmt/format.h>
#include <sys/resource.h>

#include <set>

#include "corpus/programs.h"
#include "corpus/seeds.h"
#include "fuzz/generator.h"
#include "fuzz/mutators.h"
#include "fuzz/regrow.h"
#include "graph/text.h"
#include "outcome/json.h"
#include "support/text.h"

extern "C" int LLVMFuzzerRunDriver(int* argc, char*** argv, int (*testOneInput)(const uint8_t*, size_t));

namespace tensift {
namespace {

constexpr size_t kMaxProgramBytes = 1 << 14;
// While one new program in twenty reaches a new edge, mutants only slow the search. Later most programs are mutants.
constexpr double kAmpleYield = 0.05;
constexpr double kYieldMemory = 300;
constexpr double kLeastGenerateRate = 0.3;
constexpr double kRegrowRate = 0.7;
// libFuzzer asks for a crossover half of the time, which is far more splicing than pays.
constexpr double kSpliceRate = 0.25;
constexpr long kMaxResidentKilobytes = 4L << 20;
// What libFuzzer's callback returns to keep an input out of the corpus.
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

bool hasSwollen() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage.ru_maxrss > kMaxResidentKilobytes;
}

class FuzzLoop {
 public:
  FuzzLoop(FuzzOrders orders, LocalTarget& target, Beacon& beacon, Channel& channel)
      : orders_(std::move(orders)), target_(target), beacon_(beacon), channel_(channel), random_(orders_.seed) {
    if (orders_.runsSeeds) seeds_ = seedPrograms();
    std::erase_if(seeds_, [&](const Graph& seed) { return !orders_.aim.admits(seed); });
    if (!orders_.distilsCorpus) return;
    for (const fs::path& file : keptPrograms(orders_.corpus)) onProbation_[stableHash(readIfStillThere(file))] = file;
  }

  // The first inputs are empty, and a corpus file may be anything.
  size_t propose(std::string_view parentText, std::string_view donorText, std::span<uint8_t> out) {
    beacon_.enter(kEagerStage);
    if (parentText != latestText_) {
      parent_ = parseOrNothing(parentText);
    } else if (isWorthMutating_) {
      parent_ = std::move(latest_);
    }
    Graph graph;
    std::string text;
    do {
      graph = next(parent_, donorText);
      dropInductorOptions(graph);
      orders_.aim.setOptionsOf(graph);
      text = printGraph(graph);
    } while (text.size() > out.size());
    isProposal_ = true;
    latest_ = std::move(graph);
    latestText_ = std::move(text);
    return latestText_.copy(reinterpret_cast<char*>(out.data()), out.size());
  }

  int test(std::string_view text) {
    const bool isProposal = std::exchange(isProposal_, false);
    if (!isProposal) latest_ = parseOrNothing(latestText_ = text);
    const std::optional<Graph>& graph = latest_;
    if (!graph || (!isProposal && !orders_.aim.admits(*graph))) return kReject;
    if (!isProposal && !orders_.replaysCorpus) {
      markNovel();
      return 0;
    }
    beacon_.showProgram(text);
    const Outcome outcome = runOrDecline([&] { return target_.explore(*graph); });
    beacon_.rest();
    if (isProposal) beacon_.count(outcome.verdict);
    // The mutants of any other program would mostly share its verdict, which costs much and tells nothing.
    isWorthMutating_ = outcome.verdict == Verdict::Ok || outcome.verdict == Verdict::Unsupported;
    const bool isNovel = reportNews(*graph, isWorthMutating_ ? text.size() : SIZE_MAX);
    if (!isProposal) endProbation(text, isNovel || outcome.isBug());
    if (outcome.isBug()) {
      channel_.send({{"finding", outcome}, {"graph", text}});
      channel_.receive();
    }
    if (isProposal && (++runs_ == orders_.runs || hasSwollen())) {
      channel_.send({{"done", true}});
      std::_Exit(0);
    }
    return isWorthMutating_ && orders_.isGuided ? 0 : kReject;
  }

 private:
  Graph next(const std::optional<Graph>& parent, std::string_view donorText) {
    if (!seeds_.empty()) {
      Graph seed = std::move(seeds_.back());
      seeds_.pop_back();
      return seed;
    }
    const TrialHook onTrial = [&](const Graph& trial) {
      orders_.deaths.steerAround(trial, random_);
      beacon_.showProgram(printGraph(trial));
    };
    isGenerated_ = !parent || !orders_.isGuided || random_.chance(std::max(kLeastGenerateRate, yield_ / kAmpleYield));
    if (isGenerated_) return generateProgram(random_, random_.between(1, 10), onTrial, orders_.aim);
    if (random_.chance(kRegrowRate)) {
      if (std::optional<Graph> graph = regrow(*parent, random_, onTrial, orders_.aim)) return std::move(*graph);
    }
    if (!donorText.empty() && random_.chance(kSpliceRate)) {
      if (const auto donor = parseOrNothing(donorText)) return splice(*parent, *donor, random_, onTrial, orders_.aim);
    }
    return mutate(*parent, random_.pick(mutators()), random_, onTrial, orders_.aim);
  }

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
    for (const uint32_t point : target_.takeNewCoverage(size)) {
      if (coverage_.insert(point).second) news["coverage"].push_back(point);
    }
    if (!news.is_null()) markNovel();
    if (std::exchange(isGenerated_, false)) yield_ += ((news.is_null() ? 0 : 1) - yield_) / kYieldMemory;
    for (const Node& node : graph.nodes) {
      const Operator* row = findOperator(node.op);
      if (row != nullptr && operators_.insert(row->name).second) news["operators"].push_back(row->name);
    }
    if (!news.is_null()) channel_.send(news);
    return news.contains("coverage");
  }

  FuzzOrders orders_;
  LocalTarget& target_;
  Beacon& beacon_;
  Channel& channel_;
  Random random_;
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
  uint64_t runs_ = 0;
  size_t novelInputs_ = 0;
  // The input about to be tested comes from `propose`, not from the corpus folder.
  bool isProposal_ = false;
  bool isGenerated_ = false;
  // The share of the latest generated programs that reached a new edge.
  double yield_ = kAmpleYield;
};

// libFuzzer's callbacks take no context.
FuzzLoop* activeLoop = nullptr;

std::string_view textOf(const uint8_t* data, size_t size) { return {reinterpret_cast<const char*>(data), size}; }

}  // namespace

void runFuzzLoop(const FuzzOrders& orders, const fs::path& scratch, LocalTarget& target, Beacon& beacon,
                 Channel& channel) {
  FuzzLoop loop(orders, target, beacon, channel);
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
