#include <ATen/CPUGeneratorImpl.h>
#include <ATen/Parallel.h>
#include <ATen/Version.h>
#include <ATen/core/LegacyTypeDispatch.h>
#include <ATen/ops/real.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros_like.h>
#include <c10/core/GradMode.h>
#include <c10/util/Logging.h>
#include <fmt/format.h>
#include <torch/headeronly/version.h>

#include "graph/ir/edit.h"
#include "graph/ir/function_rules.h"
#include "graph/ir/memory.h"
#include "oracle/eager/allocator.h"
#include "oracle/eager/eager.h"
#include "oracle/eager/stepper.h"
#include "support/error.h"

namespace tensift {
namespace {

struct SilentWarnings : c10::WarningHandler {
  void process(const c10::Warning& /*warning*/) override {}
};

void prepareLibTorch() {
  static SilentWarnings silence;
  c10::WarningUtils::set_warning_handler(&silence);
  // No message shows one, and walking the stack for it doubles the cost of a rejected call.
  c10::SetStackTraceFetcher([] { return std::string(); });
  at::set_num_threads(1);
  installAllocator();
}

template <typename Action>
auto translatingErrors(const Action& action) {
  try {
    return action();
  } catch (const InputError&) {
    throw;
  } catch (const c10::Error& error) {
    throw EagerError(error.what_without_backtrace());
  } catch (const std::exception& error) {
    throw EagerError(error.what());
  }
}

void assign(TensorsByName& scope, const Node& node, std::vector<at::Tensor> results) {
  if (results.size() != node.results.size()) {
    throw EagerError(fmt::format("it returns {} tensors, but the line names {}", results.size(), node.results.size()));
  }
  for (size_t i = 0; i < results.size(); ++i) {
    // expand lets -1 through as the size of a new dimension when another is 0.
    if (std::ranges::any_of(results[i].sizes(), [](int64_t size) { return size < 0; })) {
      throw EagerError("it gives a negative size");
    }
    scope[node.results[i]] = std::move(results[i]);
  }
}

}  // namespace

struct EagerSession::State {
  const Graph& graph;
  size_t call;
  Stepper stepper;
  bool withUneven;
  TensorsByName tensors{};
  std::vector<Input> numbers{};
  size_t steps = 0;

  const at::Tensor& tensorNamed(const std::string& name) const {
    const auto found = tensors.find(name);
    if (found == tensors.end()) throw EagerError(fmt::format("'{}' is a number, where a tensor is needed", name));
    return found->second;
  }

  bool isTrue(const std::string& name) const {
    const auto number = std::ranges::find(numbers, name, &Input::name);
    return number != numbers.end() ? toNumber(number->type.dtype, number->values->front()) != 0
                                   : tensors.at(name).is_nonzero();
  }

  std::vector<at::Tensor> callFunction(const Node& node, const std::string& key) {
    const bool takesSecond = node.op == kCond && !isTrue(node.operands().front());
    const Function& function = *graph.findFunction(node.callees()[takesSecond ? 1 : 0]);
    TensorsByName scope;
    std::vector<at::Tensor> arguments;
    for (const std::string& name : functionArguments(node)) {
      scope[function.parameters[arguments.size()]] = tensorNamed(name);
      arguments.push_back(tensorNamed(name));
    }
    if (function.mutates()) stepper.checkCustomWrite(arguments, node);
    for (const Node& inner : function.nodes) {
      const std::string innerKey = fmt::format("{} {} {}", key, function.name, inner.results.front());
      std::vector<at::Tensor> results = stepper.step(inner, scope, innerKey, node);
      if (inner.mutates()) checkMayWrite(function, arguments, results);
      assign(scope, inner, std::move(results));
    }
    if (function.mutates()) return {arguments.begin(), arguments.begin() + std::ssize(function.outputs)};
    std::vector<at::Tensor> results;
    results.reserve(function.outputs.size());
    for (const std::string& name : function.outputs)
      results.push_back(scope.at(name).clone(at::MemoryFormat::Contiguous));
    return results;
  }

  static void checkMayWrite(const Function& function, const std::vector<at::Tensor>& arguments,
                            const std::vector<at::Tensor>& written) {
    for (const at::Tensor& target : written) {
      const auto writable = std::span(arguments).first(function.mutates() ? function.outputs.size() : 0);
      if (std::ranges::any_of(writable, [&](const at::Tensor& argument) { return target.is_alias_of(argument); }))
        continue;
      if (std::ranges::none_of(arguments, [&](const at::Tensor& argument) { return overlap(target, argument); }))
        continue;
      throw EagerError(fmt::format("'{}' writes to a parameter that it may only read", function.name));
    }
  }

  std::vector<at::Tensor> compute(const Node& node) {
    // Inference mode changes no value, and its tensors could not be perturbed.
    const c10::AutoGradMode gradMode(graph.gradMode == GradMode::Enabled);
    const std::string key = std::to_string(call) + ' ' + std::to_string(steps++);
    if (!node.callees().empty()) return callFunction(node, key);
    if (numbers.empty()) return stepper.step(node, tensors, key, node);
    std::vector<Node> literal{node};
    for (const Input& number : numbers) inlineNumber(literal, number);
    return stepper.step(literal.front(), tensors, key, node);
  }
};

EagerSession::EagerSession(const Graph& graph, Variation variation, size_t call)
    : state_(new State{graph, call, Stepper(variation, graph), variation.withUneven}) {
  static std::once_flag prepared;
  std::call_once(prepared, prepareLibTorch);
  fillNewTensorsWith(variation.mode == Variation::Mode::Perturbed ? Random(variation.seed).bits() : 0);
  at::Generator generator = at::detail::getDefaultCPUGenerator();
  generator.set_current_seed(graph.sharesRandomNumbers() ? 0 : variation.seed);
  if (graph.sharesRandomNumbers() && variation.randomState != nullptr)
    generator.set_state(at::tensor(at::ArrayRef<uint8_t>(*variation.randomState)));
}

EagerSession::~EagerSession() = default;

void EagerSession::addInputs(const std::vector<Input>& inputs) {
  const auto isVast = [](const Input& input) {
    // Sizes count beside a 0 too, since a reduction can take the 0 away.
    double elements = 1;
    for (const int64_t extent : input.type.shape) elements *= static_cast<double>(std::max<int64_t>(extent, 1));
    return std::max<double>(elements, storageExtent(input)) > kMaxCautiousElements;
  };
  if (state_->stepper.isCautious() && std::ranges::any_of(inputs, isVast)) throw EagerError("an input is too large");
  const InputMemory memory = materialize(inputs);
  std::vector<at::Tensor> storages;
  storages.reserve(memory.storages.size());
  for (const Tensor& storage : memory.storages) storages.push_back(state_->stepper.makeStorage(storage));
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Input& input = inputs[i];
    if (input.isNumber) {
      state_->numbers.push_back(input);
      continue;
    }
    // No storage requires a gradient, so autograd has nothing to record.
    const at::AutoDispatchBelowAutograd shortcut;
    const at::Tensor view =
        storages[memory.storageOf[i]].as_strided(input.type.shape, input.layoutStrides(), input.offset);
    if (input.requiresGrad) view.set_requires_grad(true);
    state_->stepper.admitInput(state_->tensors[input.name] = view);
  }
}

void EagerSession::setValue(const std::string& name, const Tensor& value) {
  state_->tensors[name] = fromHost(value, value.type.dtype);
}

void EagerSession::run(const Node& node) {
  translatingErrors([&] { assign(state_->tensors, node, state_->compute(node)); });
}

void EagerSession::runAndName(Node& node, const std::function<std::string()>& freshName) {
  translatingErrors([&] {
    std::vector<at::Tensor> results = state_->compute(node);
    if (results.empty()) throw EagerError("it returns no tensor");
    node.results.resize(results.size());
    std::ranges::generate(node.results, freshName);
    assign(state_->tensors, node, std::move(results));
  });
}

void EagerSession::backward(const std::vector<std::string>& outputs) {
  translatingErrors([&] {
    at::Tensor total;
    for (const std::string& name : outputs) {
      const at::Tensor& output = state_->tensors.at(name);
      if (!output.requires_grad()) continue;
      const at::Tensor sum = output.is_complex() ? at::real(output.sum()) : output.sum();
      total = total.defined() ? total.add(sum) : sum;
    }
    if (!total.defined()) throw EagerError(kNothingToDifferentiate);
    total.backward({}, state_->withUneven);
  });
}

void EagerSession::backwardUnevenly() {
  const Graph& graph = state_->graph;
  translatingErrors([&] {
    for (const Input& input : graph.inputs) {
      if (hasTensor(input.name)) state_->tensors.at(input.name).mutable_grad().reset();
    }
    at::Tensor total;
    for (size_t i = 0; i < graph.outputs.size(); ++i) {
      const at::Tensor& output = state_->tensors.at(graph.outputs[i]);
      if (!output.requires_grad()) continue;
      const std::vector<double> cycle = graph.unevenCotangent(i);
      Tensor weights{{DType::F64, output.sizes().vec()}, std::vector<Cell>(output.numel())};
      for (size_t k = 0; k < weights.cells.size(); ++k) weights.cells[k] = realCell(cycle[k % cycle.size()]);
      const at::Tensor sum = at::real(output.to_dense().mul(fromHost(weights, DType::F64)).sum());
      total = total.defined() ? total.add(sum) : sum;
    }
    total.backward();
  });
}

TensorType EagerSession::typeOf(const std::string& name) const { return typeOfTensor(state_->tensors.at(name)); }

Tensor EagerSession::valueOf(const std::string& name) const {
  return translatingErrors([&] { return toHost(state_->tensors.at(name)); });
}

bool EagerSession::hasTensor(const std::string& name) const { return state_->tensors.contains(name); }

bool EagerSession::shareStorage(const std::string& a, const std::string& b) const {
  const auto first = state_->tensors.find(a);
  const auto second = state_->tensors.find(b);
  if (first == state_->tensors.end() || second == state_->tensors.end()) return false;
  // A sparse tensor does not tell where it keeps its parts.
  return !first->second.has_storage() || !second->second.has_storage() || first->second.is_alias_of(second->second);
}

Tensor EagerSession::gradientOf(const std::string& name) const {
  const at::Tensor& tensor = state_->tensors.at(name);
  return translatingErrors([&] { return toHost(tensor.grad().defined() ? tensor.grad() : at::zeros_like(tensor)); });
}

std::string libTorchVersion() { return TORCH_VERSION; }

std::string libTorchVectorIsa() { return at::get_cpu_capability(); }

}  // namespace tensift
