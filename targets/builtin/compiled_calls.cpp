#include "targets/builtin/compiled_calls.h"

#include <fmt/format.h>

#include <boost/algorithm/string/erase.hpp>
#include "oracle/eager/eager.h"
#include "oracle/judge/tolerances.h"
#include "support/error.h"
#include "support/text.h"

namespace tensift {
namespace {

// Two right formulas for a gradient can cancel in different places, and lose more digits than a rerun of either shows.
constexpr double kLeastWrongShare = 1.0 / 64;

// "compiler/passes/fuse.cpp:revisits".
std::string frameOf(const std::source_location& where) {
  const std::string_view file = where.file_name();
  std::string function = where.function_name();
  constexpr std::string_view kAnonymous = "(anonymous namespace)::";
  if (const size_t at = function.find(kAnonymous); at != std::string::npos) function.erase(at, kAnonymous.size());
  function.resize(std::min(function.find('('), function.size()));
  // Stored signatures name a pass without its folder.
  const std::string path = boost::erase_first_copy(std::string(file.substr(file.rfind("compiler/"))), "passes/");
  return fmt::format("{}:{}", path, function.substr(function.find_last_of(": ") + 1));
}

Failure assertionFailure(const compiler::InternalError& error, const std::string& pass) {
  const std::string frame = frameOf(error.location);
  // All passes share these checks, so the frame alone would make one bug of several.
  const bool isShared = frame.starts_with("compiler/ir/") || frame.starts_with("compiler/rebuild");
  return {"AssertionError", fmt::format("expected that {}{}", error.what(), isShared ? ", after " + pass : ""), frame,
          pass};
}

class EagerHost : public compiler::Host {
 public:
  EagerHost(const Graph& graph, const std::vector<Input>& inputs, const std::vector<compiler::NodeFacts>& facts,
            WorkerStatus& status)
      : graph_(graph), inputs_(inputs), facts_(facts), status_(status) {}

  const compiler::NodeFacts& factsOf(size_t node) const override { return facts_[node]; }
  void put(const std::string& name, const Tensor& value) override { session().setValue(name, value); }
  Tensor get(const std::string& name) override { return session().valueOf(name); }

  void run(const Node& node) override {
    const std::string stage = status_.stage();
    status_.enter(kEagerStage);
    session().run(node);
    status_.enter(stage);
  }

 private:
  EagerSession& session() {
    if (session_) return *session_;
    std::vector<Input> own;
    std::ranges::copy_if(inputs_, std::back_inserter(own),
                         [](const Input& input) { return input.isNumber || isComplex(input.type.dtype); });
    session_.emplace(graph_).addInputs(own);
    return *session_;
  }

  const Graph& graph_;
  const std::vector<Input>& inputs_;
  const std::vector<compiler::NodeFacts>& facts_;
  WorkerStatus& status_;
  std::optional<EagerSession> session_;
};

// In the order of a compilation's results.
std::vector<Slot> slotsOf(const Graph& graph, const std::vector<Input>& inputs, size_t call) {
  std::vector<Slot> slots;
  slots.reserve(graph.outputs.size() + (2 * inputs.size()));
  for (size_t i = 0; i < graph.outputs.size(); ++i) slots.push_back({Slot::Role::Output, call, i});
  const bool writes = graph.mutates();
  for (size_t i = 0; writes && i < inputs.size(); ++i) {
    if (!inputs[i].isNumber) slots.push_back({Slot::Role::InputAfter, call, i});
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs[i].requiresGrad) slots.push_back({Slot::Role::Gradient, call, i});
  }
  return slots;
}

bool isClose(DType dtype, double want, double got) {
  return isSameNumber(want, got) ||
         (std::isfinite(want) && std::abs(want - got) <= allowance(defaultTolerance(dtype), dtype, std::abs(want)));
}

// With no planted fault and no optimization, so that neither can excuse itself.
double leewayOfGradients(const Graph& graph, const std::vector<Input>& inputs, compiler::Host& host) {
  compiler::Settings plain{.givesLeeway = true};
  const auto passes = compiler::optionalPasses();
  plain.without.assign(std::ranges::find(passes, "differentiate") + 1, passes.end());
  compiler::Compilation compilation(graph, inputs, host, plain);
  // Compiled for these very sizes, a product may be too large to expand.
  if (!compilation.hasGradients()) return INFINITY;
  return asReal(compilation.run(inputs, host, compiler::Backend::Interpreter).back().cells.front());
}

}  // namespace

EagerReference::EagerReference(const Graph& graph) : facts(graph.callCount()) {
  const bool writes = graph.mutates();
  result = watchEager(graph, [&](const EagerSession& session, size_t call, const Node& node) {
    compiler::NodeFacts& learnt = facts[call].emplace_back();
    for (const std::string& name : node.results) {
      learnt.results.push_back(session.typeOf(name));
      if (!writes) continue;
      forEachRef(node, [&](const Ref& ref) {
        if (learnt.aliased.empty() && session.shareStorage(name, ref.name)) learnt.aliased = ref.name;
      });
    }
  });
}

RunResult CompiledCalls::observe(size_t call, compiler::Backend backend) {
  const std::vector<Input> changed = call == 0 ? std::vector<Input>() : graph_.inputsOfCall(call);
  const std::vector<Input>& inputs = call == 0 ? graph_.inputs : changed;
  EagerHost host(graph_, inputs, eager_.facts[call], status_);
  if (!compilation_ || !compilation_->covers(inputs, host)) compilation_.emplace(graph_, inputs, host, settings_);

  RunResult result;
  const std::vector<Slot> slots = slotsOf(graph_, inputs, call);
  for (Tensor& tensor : compilation_->run(inputs, host, backend)) {
    tensor.strides.clear();
    result.observations.push_back({slots[result.observations.size()], std::move(tensor)});
  }
  const std::vector<std::string>& opaque = compilation_->opaque();
  if (opaque.size() == 1) result.fallback = opaque.front();
  if (opaque.size() > 1) result.fallback = fmt::format("{} and {} more", opaque.front(), opaque.size() - 1);
  leaveOpenGradientsToEager(result, inputs, host);
  return result;
}

// The derivative of a decomposition is not eager's formula: it rounds otherwise, and may take another side of a kink.
void CompiledCalls::leaveOpenGradientsToEager(RunResult& result, const std::vector<Input>& inputs,
                                              compiler::Host& host) const {
  std::optional<double> leeway;
  for (auto& [slot, got, aliases] : result.observations) {
    if (slot.role != Slot::Role::Gradient) continue;
    const Tensor& want = eager_.result.find(slot)->tensor;
    for (size_t i = 0; want.type == got.type && i < want.cells.size(); ++i) {
      if (isClose(want.type.dtype, want.number(i), got.number(i))) continue;
      if (!leeway) leeway = leewayOfGradients(graph_, inputs, host);
      const double distance = std::isnan(got.number(i)) ? INFINITY : std::abs(want.number(i) - got.number(i));
      // Whether 0 times infinity comes up depends on the formula.
      if (std::isfinite(want.number(i)) && distance > std::max(*leeway, kLeastWrongShare * want.magnitude(i))) continue;
      got.cells[i] = want.cells[i];
      result.fallback = "gradients that a kink or rounding decides";
    }
  }
}

RunResult CompiledCalls::run(size_t call, compiler::Backend backend) {
  RunResult result;
  try {
    result = observe(call, backend);
  } catch (const compiler::Unsupported& error) {
    result.failure = {.type = "Unsupported", .message = error.what(), .traits = {std::string(kDeclinedByBuiltin)}};
  } catch (const EagerError& error) {
    result.failure = {.type = "Unsupported",
                      .message = fmt::format("an opaque call that eager rejects: {}", firstLine(error.what())),
                      .traits = {std::string(kDeclinedByBuiltin)}};
  } catch (const compiler::InternalError& error) {
    result.failure = assertionFailure(error, status_.stage());
  } catch (const InputError&) {
    throw;
  } catch (const std::exception& error) {
    result.failure = {"std::exception", error.what(), "", status_.stage()};
  }
  return result;
}

}  // namespace tensift
