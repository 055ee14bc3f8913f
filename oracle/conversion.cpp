#include <ATen/ops/from_blob.h>
#include <fmt/format.h>

#include <array>

#include "graph/input_rules.h"
#include "oracle/aten.h"
#include "support/error.h"

namespace tensift {
namespace {

// In the order of DType.
constexpr std::array kScalarTypes{
    at::kBool,   at::kByte,          at::kChar,        at::kShort,       at::kInt,          at::kLong,
    at::kUInt16, at::kUInt32,        at::kUInt64,      at::kHalf,        at::kBFloat16,     at::kFloat,
    at::kDouble, at::kFloat8_e4m3fn, at::kFloat8_e5m2, at::kComplexHalf, at::kComplexFloat, at::kComplexDouble};

// Borrows the cells.
at::Tensor viewOf(const Tensor& host) {
  return at::from_blob(const_cast<Cell*>(host.cells.data()), host.type.shape, scalarTypeOf(cellType(host.type.dtype)));
}

}  // namespace

at::ScalarType scalarTypeOf(DType dtype) { return kScalarTypes[static_cast<size_t>(dtype)]; }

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
  host.cells.resize(host.type.cellCount());
  if (!host.type.sparse) host.strides = tensor.strides().vec();
  const at::Tensor plain = tensor.requires_grad() ? tensor.detach() : tensor;
  viewOf(host).copy_(host.type.sparse ? plain.to_dense() : plain);
  return host;
}

at::Tensor fromHost(const Tensor& host, DType dtype) { return viewOf(host).to(scalarTypeOf(dtype), false, true); }

std::vector<at::Tensor> tensorsIn(c10::ArrayRef<c10::IValue> values) {
  std::vector<at::Tensor> tensors;
  for (const c10::IValue& value : values) {
    if (value.isTensor() && value.toTensor().defined()) tensors.push_back(value.toTensor());
    if (value.isList()) std::ranges::move(tensorsIn(value.toListRef()), std::back_inserter(tensors));
  }
  return tensors;
}

void replaceTensors(c10::IValue& value, const std::function<at::Tensor(const at::Tensor&)>& replacement) {
  if (value.isTensor()) value = replacement(value.toTensor());
  if (!value.isTensorList()) return;
  std::vector<at::Tensor> list = value.toTensorVector();
  std::ranges::transform(list, list.begin(), replacement);
  value = list;
}

}  // namespace tensift
