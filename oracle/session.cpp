#include <ATen/Parallel.h>
#include <ATen/ops/from_blob.h>
#include <ATen/ops/zeros_like.h>
#include <fmt/format.h>
#include <torch/headeronly/version.h>

#include <array>

#include "graph/catalogue.h"
#include "graph/input_rules.h"
#include "graph/memory.h"
#include "oracle/aten.h"
#include "oracle/eager.h"
#include "support/error.h"

namespace tensift {
namespace {

// In the order of DType.
constexpr std::array kScalarTypes{at::kBool, at::kByte, at::kChar,     at::kShort, at::kInt,
                                  at::kLong, at::kHalf, at::kBFloat16, at::kFloat, at::kDouble};

struct SilentWarnings : c10::WarningHandler {
  void process(const c10::Warning& /*warning*/) override {}
};

void prepareLibTorch() {
  static SilentWarnings silence;
  c10::WarningUtils::set_warning_handler(&silence);
  at::set_num_threads(1);
}

at::ScalarType cellType(DType dtype) { return isFloat(dtype) ? at::kDouble : at::kLong; }

TensorType typeOfTensor(const at::Tensor& tensor) {
  const auto* found = std::ranges::find(kScalarTypes, tensor.scalar_type());
  if (found == kScalarTypes.end()) {
    throw InputError(fmt::format("the program computes a tensor of {}, a dtype that tensift cannot compare",
                                 c10::toString(tensor.scalar_type())));
  }
  return {static_cast<DType>(found - kScalarTypes.begin()), tensor.sizes().vec(), tensor.layout() != at::kStrided};
}

Tensor toHost(const at::Tensor& tensor) {
  Tensor host{typeOfTensor(tensor), {}};
  if (tensor.numel() > kMaxInputElements) {
    throw InputError(fmt::format("the program computes {}; tensift compares at most {} elements of a tensor",
                                 formatType(host.type), kMaxInputElements));
  }
  host.cells.resize(tensor.numel());
  if (!host.type.sparse) host.strides = tensor.strides().vec();
  const at::Tensor plain = tensor.requires_grad() ? tensor.detach() : tensor;
  at::from_blob(host.cells.data(), host.type.shape, cellType(host.type.dtype))
      .copy_(host.type.sparse ? plain.to_dense() : plain);
  return host;
}

// Borrows the cells.
at::Tensor viewOf(Tensor& host) { return at::from_blob(host.cells.data(), host.type.shape, cellType(host.type.dtype)); }

// Writes behind autograd's back, so that gradients flow as they would have.
template <typename Change>
void changeInPlace(const at::Tensor& tensor, const Change& change) {
  Tensor host = toHost(tensor);
  if (host.type.sparse) return;
  change(host);
  tensor.variable_data().copy_(viewOf(host));
}

std::vector<at::Tensor> tensorsIn(const torch::jit::Stack& stack) {
  std::vector<at::Tensor> tensors;
  for (const c10::IValue& value : stack) {
    if (value.isTensor() && value.toTensor().defined()) tensors.push_back(value.toTensor());
    if (value.isTensorList()) std::ranges::copy(value.toTensorVector(), std::back_inserter(tensors));
  }
  return tensors;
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

}  // namespace

at::ScalarType scalarTypeOf(DType dtype) { return kScalarTypes[static_cast<size_t>(dtype)]; }

struct EagerSession::State {
  Variation::Mode mode;
  Perturbation perturbation;
  TensorsByName tensors{};

  void copyOperands(BoundCall& call, bool disturbs) {
    // A view or an in-place operator needs its operands themselves.
    if (call.op.schema().hasAnyAliasInfo()) return;
    for (c10::IValue& value : call.stack) {
      if (!value.isTensor() || !value.toTensor().has_storage()) continue;
      if (value.toTensor().unsafeGetTensorImpl()->is_wrapped_number()) continue;
      value = value.toTensor().clone(at::MemoryFormat::Contiguous);
      if (disturbs) changeInPlace(value.toTensor(), [&](Tensor& host) { perturbation.disturbOperand(host); });
    }
  }

  void disturbResult(const Node& node, const at::Tensor& result, const std::vector<at::Tensor>& operands) {
    const auto isSource = [&](const at::Tensor& operand) {
      return operand.has_storage() && result.is_alias_of(operand);
    };
    if (!result.has_storage() || (!node.mutates() && std::ranges::any_of(operands, isSource))) return;
    const unsigned traits = traitsOf(node);
    const auto source = (traits & kCasts) != 0 && !operands.empty() ? std::optional(toHost(operands[0])) : std::nullopt;
    changeInPlace(result, [&](Tensor& host) { perturbation.disturbResult(host, traits, source); });
  }

  void run(const Node& node) {
    BoundCall call = bindCall(node, tensors, mode == Variation::Mode::Float64);
    const bool isDisturbed = mode == Variation::Mode::Perturbed && traitsOf(node) != kExact;
    if (mode != Variation::Mode::Plain) copyOperands(call, isDisturbed && (traitsOf(node) & kComposite) != 0);
    const std::vector<at::Tensor> operands = isDisturbed ? tensorsIn(call.stack) : std::vector<at::Tensor>();
    call.op.callBoxed(call.stack);

    std::vector<at::Tensor> results = tensorsIn(call.stack);
    if (results.size() != node.results.size()) {
      throw EagerError(
          fmt::format("it returns {} tensors, but the line names {}", results.size(), node.results.size()));
    }
    for (size_t i = 0; i < results.size(); ++i) {
      // expand lets -1 through as the size of a new dimension when another is 0.
      if (std::ranges::any_of(results[i].sizes(), [](int64_t size) { return size < 0; }))
        throw EagerError("it gives a negative size");
      if (isDisturbed) disturbResult(node, results[i], operands);
      if (mode == Variation::Mode::Float64 && results[i].is_floating_point()) results[i] = results[i].to(at::kDouble);
      tensors[node.results[i]] = std::move(results[i]);
    }
  }
};

EagerSession::EagerSession(Variation variation) : state_(new State{variation.mode, Perturbation(variation.seed)}) {
  static std::once_flag prepared;
  std::call_once(prepared, prepareLibTorch);
}

EagerSession::~EagerSession() = default;

void EagerSession::addInputs(const std::vector<Input>& inputs) {
  InputMemory memory = materialize(inputs);
  std::vector<at::Tensor> storages;
  for (Tensor& storage : memory.storages) {
    const bool isWidened = state_->mode == Variation::Mode::Float64 && isFloat(storage.type.dtype);
    storages.push_back(viewOf(storage).to(scalarTypeOf(isWidened ? DType::F64 : storage.type.dtype), false, true));
  }
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Input& input = inputs[i];
    state_->tensors[input.name] = storages[memory.storageOf[i]]
                                      .as_strided(input.type.shape, input.layoutStrides(), input.offset)
                                      .requires_grad_(input.requiresGrad);
  }
}

void EagerSession::run(const Node& node) {
  translatingErrors([&] { state_->run(node); });
}

void EagerSession::backward(const std::vector<std::string>& outputs) {
  translatingErrors([&] {
    at::Tensor total;
    for (const std::string& name : outputs) {
      const at::Tensor& output = state_->tensors.at(name);
      if (output.requires_grad()) total = total.defined() ? total.add(output.sum()) : output.sum();
    }
    if (!total.defined()) throw EagerError("'backward' needs an output that depends on an input with requires_grad");
    total.backward();
  });
}

TensorType EagerSession::typeOf(const std::string& name) const { return typeOfTensor(state_->tensors.at(name)); }

Tensor EagerSession::valueOf(const std::string& name) const {
  return translatingErrors([&] { return toHost(state_->tensors.at(name)); });
}

Tensor EagerSession::gradientOf(const std::string& name) const {
  const at::Tensor& tensor = state_->tensors.at(name);
  return toHost(tensor.grad().defined() ? tensor.grad() : at::zeros_like(tensor));
}

std::string libTorchVersion() { return TORCH_VERSION; }

}  // namespace tensift
