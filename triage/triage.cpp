#include "triage/triage.h"

#include "store/bug_status.h"
#include "store/identity.h"
#include "store/priority.h"
#include "targets/sandbox_policy.h"
#include "triage/retest.h"

namespace tensift {
namespace {

// How a campaign on `own` would run a stored case. Nothing if it is another's to run.
std::optional<TargetSpec> targetFor(const Case& one, TargetSpec own) {
  // A generated script chooses a backend of its own.
  if (one.provenance && one.target.isSandboxed && own.settings.backend == CompileSettings().backend)
    own.settings.backend = one.target.settings.backend;
  const Script* script = one.program.script();
  // What came from a stranger's script must not run without a sandbox.
  own.isSandboxed = one.target.isSandboxed;
  if (own.compiler() != one.target.compiler() || (own.isSandboxed ? !canSandbox() : script != nullptr))
    return std::nullopt;
  if (script != nullptr) allowFoldersOf(*script, own);
  return own;
}

// In the order in which they get their turn. All but the first can wait.
enum class Urgency { Grave, LikelyRepeat, SwallowedError, Slow, Strides, NotShownAgain };

Urgency urgencyOf(const Case& one, bool isLikelyRepeat) {
  if (one.next == Step::Retry) return Urgency::NotShownAgain;
  if (one.outcome.rank() > 0)
    return one.outcome.mismatch->kind == Kind::Strides ? Urgency::Strides : Urgency::SwallowedError;
  // A generated script has been cut back already, and is listed by then. The rest of its reduction takes minutes.
  if (isHang(one) || (one.program.script() != nullptr && one.next == Step::Reduce)) return Urgency::Slow;
  return isLikelyRepeat && one.next < Step::Reduce ? Urgency::LikelyRepeat : Urgency::Grave;
}

bool mayExplain(const Finding& minimal, const Case& one) {
  return minimal.reduced && !namesItsCause(minimal.outcome) && symptomOf(minimal.outcome) == symptomOf(one.outcome) &&
         contains(one.program, minimal);
}

}  // namespace

Triage::Triage(Store& store, ExecutorFor executors, TriageListener listener, Occasion usual)
    : store_(store),
      executors_(std::move(executors)),
      listener_(std::move(listener)),
      usual_(std::move(usual)),
      hits_(store) {
  usual_.onOtherBug = std::bind_front(&Triage::queueOther, this);
  listener_.onNewBug = [this, announce = listener_.onNewBug](const Bug& bug) {
    announce(bug);
    onNewBug_(bug);
  };
}

void Triage::submit(Finding finding, const OnNewBug& onNewBug, bool isLikelyRepeat) {
  const std::string key = HitCounter::keyOf(finding);
  if (hits_.count(key)) return;
  finding.opsBefore = std::ssize(finding.program.operators());
  Case one = store_.add(std::move(finding));
  hits_.assign(key, one.id);
  queue(std::move(one), true, {.key = key, .onNewBug = onNewBug, .isLikelyRepeat = isLikelyRepeat});
}

void Triage::queueOther(Finding finding) {
  // One cause often shows as another error once its program is cut.
  if (metOnTheWay_.insert(failureKey(finding.outcome)).second) submit(std::move(finding), onNewBug_, usual_.sharesTime);
}

void Triage::queue(Case one, bool isFresh, Waiting waiting) {
  Occasion occasion = usual_;
  occasion.isFresh = isFresh;
  const auto explains = [&](const Bug& bug) { return mayExplain(bug, one); };
  waiting.isLikelyRepeat |= usual_.sharesTime && std::ranges::any_of(store_.bugsLike(one.outcome), explains);
  waiting.investigation =
      std::make_unique<Investigation>(store_, executors_, std::move(one), listener_, std::move(occasion));
  waiting_.push_back(std::move(waiting));
}

bool Triage::advance() {
  if (waiting_.empty()) metOnTheWay_.clear();
  if (waiting_.empty()) return false;
  // A case is taken to its end before the next of its class, since its cure makes the repeats among them cheap.
  const auto next = std::ranges::min_element(waiting_, {}, [](const Waiting& waiting) {
    const Case& one = waiting.investigation->subject();
    return std::tuple(urgencyOf(one, waiting.isLikelyRepeat), -static_cast<int>(one.next), rankingOf(one).priority,
                      one.program.size());
  });
  Waiting current = std::move(*next);
  waiting_.erase(next);
  Investigation& investigation = *current.investigation;
  // A mark says that the user has seen enough of it.
  const std::optional<Case> stored = store_.find(investigation.subject().id);
  if (!stored || !stored->mark.status.empty()) return true;
  onNewBug_ = current.onNewBug;
  investigation.advance();
  if (investigation.isOver() || investigation.subject().next == Step::Retry)
    hits_.assign(current.key, investigation.countedUnder());
  if (!investigation.isOver()) {
    waiting_.push_back(std::move(current));
  } else if (usual_.sharesTime) {
    for (Waiting& other : waiting_)
      other.isLikelyRepeat |= mayExplain(investigation.subject(), other.investigation->subject());
  }
  return true;
}

size_t Triage::backlog() const {
  return std::ranges::count_if(waiting_, [](const Waiting& waiting) {
    return urgencyOf(waiting.investigation->subject(), waiting.isLikelyRepeat) == Urgency::Grave;
  });
}

void Triage::resume(const TargetSpec& target) {
  for (const Bug& bug : store_.entries()) {
    const std::optional<TargetSpec> spec = statusOf(bug) == BugStatus::Fixed ? targetFor(bug, target) : std::nullopt;
    if (!spec || !isFixedIn(bug, releaseIn(executors_(*spec).environment(), *spec))) continue;
    listener_.onActivity("retesting a fixed bug");
    const Retested result = retest(store_, executors_(*spec), store_.findById(bug.id));
    if (result.hasJustComeBack) listener_.onNewBug(result.bug);
  }
  for (const Case& light : store_.cases(Store::Detail::Light)) {
    const bool isFinished = light.next == Step::Done
                                ? light.reduced || !light.sameAs.empty()
                                : light.next == Step::Retry && light.misses >= Investigation::kMostMisses;
    const std::optional<TargetSpec> spec =
        isFinished || !light.mark.status.empty() ? std::nullopt : targetFor(light, target);
    std::optional<Case> one = spec && spec->options() == light.target.options() ? store_.find(light.id) : std::nullopt;
    if (!one) continue;
    one->target = *spec;
    if (one->next == Step::Done) one->next = Step::Reduce;
    queue(std::move(*one), false, {});
  }
}

std::optional<Bug> Triage::finish(Finding finding, std::optional<Finding> script) {
  const int64_t operators = std::ssize(finding.program.operators());
  finding.opsBefore = operators;
  Occasion occasion = usual_;
  std::tie(occasion.isAskedFor, occasion.isFresh, occasion.script) = std::tuple(true, true, std::move(script));
  Investigation investigation(store_, executors_, store_.add(std::move(finding)), listener_, std::move(occasion));
  while (!investigation.isOver()) investigation.advance();
  if (investigation.countedUnder().empty()) return std::nullopt;
  Bug bug = store_.findById(investigation.countedUnder());
  // The store may have kept a smaller program of the same bug, which came from another.
  bug.opsBefore = operators;
  return bug;
}

std::string identify(Executor& executor, Finding finding) {
  Experiment experiment(executor, finding);
  const bool needsReducing = !namesItsCause(finding.outcome) && finding.program.script() == nullptr && !isHang(finding);
  for (const Extent extent : {Extent::Operators, Extent::Conditions}) {
    if (needsReducing) reduce(experiment, extent);
  }
  return signatureOf(finding);
}

}  // namespace tensift
