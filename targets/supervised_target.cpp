#include "targets/supervised_target.h"

#include "graph/text/text.h"
#include "outcome/json.h"
#include "targets/worker_process.h"

namespace tensift {
namespace {

// A larger program gets time in proportion, or its size alone would make it hang.
constexpr double kOperatorsPerTimeout = 300;

Json runRequest(const Graph& graph, const RunOverrides& overrides) {
  return {{"do", "run"}, {"graph", printGraph(graph)}, {"overrides", overrides}};
}

}  // namespace

SupervisedTarget::SupervisedTarget(TargetSpec spec) : spec_(std::move(spec)) {}

SupervisedTarget::~SupervisedTarget() = default;

void SupervisedTarget::fillLastingCache() const {
  if (!spec_.isSandboxed || fs::exists(spec_.lastingCache() / "warm-up")) return;
  TargetSpec trusted = spec_;
  trusted.isSandboxed = false;
  SupervisedTarget(trusted).environment();
}

std::unique_ptr<WorkerProcess> SupervisedTarget::startWorker() const {
  auto worker = std::make_unique<WorkerProcess>(spec_);
  if (focus_) worker->send({{"focus", *focus_}});
  return worker;
}

fs::path SupervisedTarget::inbox() {
  if (!worker_) {
    fillLastingCache();
    worker_ = startWorker();
  }
  const fs::path folder = worker_->folder() / "inbox";
  fs::remove_all(folder);
  return folder;
}

void SupervisedTarget::stop() { worker_.reset(); }

void SupervisedTarget::retire() {
  std::unique_ptr<WorkerProcess> worker = std::move(worker_);
  if (std::exchange(isRunStarted_, false) || !worker) return;
  worker->send({{"do", "retire"}});
  std::optional<WorkerProcess::Event> event;
  while (!event) event = worker->poll(spec_.timeoutSeconds);
  // Where it runs in Python, it is the interpreter that goes.
  if (worker->isRevived() || std::holds_alternative<Json>(*event)) worker_ = std::move(worker);
}

template <typename Reply>
std::variant<Reply, Outcome> SupervisedTarget::ask(const Json& request, double timeoutSeconds) {
  if (!worker_) fillLastingCache();
  const bool hasServed = worker_ != nullptr && !isRunStarted_;
  // Held here while it works, so that an interrupt leaves no worker with an answer that nobody read.
  std::unique_ptr<WorkerProcess> worker = worker_ ? std::move(worker_) : startWorker();
  if (!std::exchange(isRunStarted_, false)) worker->send(request);
  std::optional<WorkerProcess::Event> event;
  try {
    while (!event) event = worker->poll(timeoutSeconds);
  } catch (const InputError&) {
    // It has only refused the request.
    worker_ = std::move(worker);
    throw;
  }
  if (const auto* ending = std::get_if<Outcome>(&*event)) {
    // Outside every stage, this request is not to blame. An earlier one may have damaged the heap.
    if (ending->stage().empty() && hasServed) return ask<Reply>(request, timeoutSeconds);
    if (ending->stage().empty()) failWorker(*ending);
    lastProgram_ = worker->status().program();
    if (worker->isRevived()) worker_ = std::move(worker);
    return std::variant<Reply, Outcome>(std::in_place_index<1>, *ending);
  }
  worker_ = std::move(worker);
  return std::variant<Reply, Outcome>(std::in_place_index<0>, std::get<Json>(*event).at("reply").get<Reply>());
}

template <typename Reply>
Reply SupervisedTarget::callOrThrow(const Json& request) {
  auto answer = ask<Reply>(request, spec_.timeoutSeconds);
  if (answer.index() == 1) failWorker(std::get<1>(answer));
  return std::get<0>(std::move(answer));
}

std::variant<Json, Outcome> SupervisedTarget::request(const Json& request, double timeoutSeconds) {
  return ask<Json>(request, timeoutSeconds);
}

Json SupervisedTarget::callPython(std::string_view function, const Json& arguments) {
  return callOrThrow<Json>({{"do", "python"}, {"function", function}, {"arguments", arguments}});
}

void SupervisedTarget::start(const Json& request) {
  if (!worker_) worker_ = startWorker();
  worker_->send(request);
  isRunStarted_ = true;
}

void SupervisedTarget::startRun(const Graph& graph, const RunOverrides& overrides) {
  start(runRequest(graph, overrides));
}

Outcome SupervisedTarget::run(const Graph& graph, const RunOverrides& overrides) {
  const Json request = runRequest(graph, overrides);
  const auto attempt = [&](double timeoutSeconds) {
    return std::visit(std::identity(), ask<Outcome>(request, timeoutSeconds));
  };
  const double limit =
      spec_.timeoutSeconds * std::max(1.0, static_cast<double>(graph.nodes.size()) / kOperatorsPerTimeout);
  const Outcome outcome = attempt(limit);
  return outcome.verdict == Verdict::Timeout ? attempt(2 * limit) : outcome;
}

std::variant<std::vector<PackResult>, Outcome> SupervisedTarget::runBatch(const std::vector<Pack>& packs) {
  return ask<std::vector<PackResult>>({{"do", "batch"}, {"packs", packs}}, spec_.timeoutSeconds);
}

Trace SupervisedTarget::trace(const Graph& graph, bool withFloats) {
  auto answer =
      ask<Trace>({{"do", "trace"}, {"graph", printGraph(graph)}, {"floats", withFloats}}, spec_.timeoutSeconds);
  return answer.index() == 0 ? std::get<0>(std::move(answer)) : Trace{{}, std::get<1>(answer).failure};
}

Environment SupervisedTarget::environment() { return callOrThrow<Environment>({{"do", "environment"}}); }

OperatorTables SupervisedTarget::operatorTables() { return callOrThrow<OperatorTables>({{"do", "tables"}}); }

void SupervisedTarget::check(const std::string& text) { callOrThrow<Json>({{"do", "check"}, {"graph", text}}); }

double SupervisedTarget::takeCpuSeconds() {
  const double now = worker_ ? worker_->cpuSeconds() : 0;
  const double before = std::exchange(cpuSeconds_, now);
  return now < before ? now : now - before;
}

std::string SupervisedTarget::generate(const Json& orders) {
  auto answer = ask<std::string>({{"do", "generate"}, {"orders", orders}}, spec_.timeoutSeconds);
  return answer.index() == 0 ? std::get<0>(std::move(answer)) : lastProgram_;
}

}  // namespace tensift
