#include <ATen/EmptyTensor.h>
#include <ATen/ops/from_blob.h>
#include <c10/util/Load.h>
#include <fmt/format.h>

#include <array>
#include <cstring>

#include "graph/ir/input_rules.h"
#include "oracle/eager/aten.h"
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

// Its bytes are its values, so that it can do without the dispatcher, which takes longer than a small tensor's copy.
bool isPlainMemory(const at::Tensor& tensor) {
  return tensor.layout() == at::kStrided && !tensor.is_conj() && !tensor.is_neg() && !tensor._is_zerotensor();
}

// Gives `visit` the tensor's memory as an array of its elements, or of their parts if they are complex.
template <typename Visit>
void withParts(const at::Tensor& tensor, DType dtype, const Visit& visit) {
  void* data = tensor.mutable_data_ptr();
  switch (dtype) {
    case DType::Bool: return visit(static_cast<bool*>(data));
    case DType::U8: return visit(static_cast<uint8_t*>(data));
    case DType::I8: return visit(static_cast<int8_t*>(data));
    case DType::I16: return visit(static_cast<int16_t*>(data));
    case DType::I32: return visit(static_cast<int32_t*>(data));
    case DType::U16: return visit(static_cast<uint16_t*>(data));
    case DType::U32: return visit(static_cast<uint32_t*>(data));
    case DType::BF16: return visit(static_cast<at::BFloat16*>(data));
    case DType::F8E4M3: return visit(static_cast<at::Float8_e4m3fn*>(data));
    case DType::F8E5M2: return visit(static_cast<at::Float8_e5m2*>(data));
    case DType::F16:
    case DType::C32: return visit(static_cast<at::Half*>(data));
    case DType::F32:
    case DType::C64: return visit(static_cast<float*>(data));
    case DType::I64:
    case DType::U64:
    case DType::F64:
    case DType::C128: return visit(static_cast<Cell*>(data));
  }
}

template <typename Part, typename CellType, typename Visit>
void walk(Part* parts, CellType*& cell, at::IntArrayRef sizes, const int64_t* strides, int64_t width,
          const Visit& visit) {
  for (int64_t i = 0; i < sizes.front(); ++i, parts += *strides * width) {
    if (sizes.size() > 1) {
      walk(parts, cell, sizes.slice(1), strides + 1, width, visit);
    } else {
      for (int64_t part = 0; part < width; ++part) visit(parts[part], *cell++);
    }
  }
}

// Pairs each number in plain memory with its cell.
template <typename CellType, typename Visit>
void forEachCell(const at::Tensor& tensor, DType dtype, std::span<CellType> cells, const Visit& visit) {
  if (cells.empty()) return;
  withParts(tensor, dtype, [&](auto* parts) {
    if (tensor.is_contiguous()) {
      for (CellType& cell : cells) visit(*parts++, cell);
      return;
    }
    CellType* next = cells.data();
    walk(parts, next, tensor.sizes(), tensor.strides().data(), cellsPerElement(dtype), visit);
  });
}

constexpr auto kLoad = []<typename Part>(const Part& part, Cell& cell) {
  if constexpr (std::is_integral_v<Part>) {
    // NOLINTNEXTLINE(bugprone-signed-char-misuse): it is a number.
    cell = c10::load(&part);
  } else {
    cell = realCell(static_cast<float>(part));
  }
};

constexpr auto kStore = []<typename Part>(Part& part, Cell cell) {
  if constexpr (std::is_integral_v<Part>) {
    part = static_cast<Part>(cell);
  } else {
    part = static_cast<float>(asReal(cell));
  }
};

// The bits that a NaN gets in a narrow float depend on the lane of LibTorch's kernel, so that kernel has to make them.
bool narrowsNan(const Tensor& host, DType dtype) {
  return computeType(dtype) != dtype &&
         std::ranges::any_of(host.cells, [](Cell cell) { return std::isnan(asReal(cell)); });
}

void appendTensors(c10::ArrayRef<c10::IValue> values, std::vector<at::Tensor>& tensors) {
  for (const c10::IValue& value : values) {
    if (value.isTensor() && value.toTensor().defined()) tensors.push_back(value.toTensor());
    if (value.isList()) appendTensors(value.toListRef(), tensors);
  }
}

}  // namespace

at::ScalarType scalarTypeOf(DType dtype) { return kScalarTypes[static_cast<size_t>(dtype)]; }

DType dtypeOfTensor(const at::Tensor& tensor) {
  const auto* found = std::ranges::find(kScalarTypes, tensor.scalar_type());
  if (found == kScalarTypes.end()) {
    throw InputError(fmt::format("the program computes a tensor of {}, a dtype that tensift cannot compare",
                                 c10::toString(tensor.scalar_type())));
  }
  return static_cast<DType>(found - kScalarTypes.begin());
}

TensorType typeOfTensor(const at::Tensor& tensor) {
  return {dtypeOfTensor(tensor), tensor.sizes().vec(), tensor.layout() != at::kStrided};
}

Tensor toHost(const at::Tensor& tensor) {
  Tensor host{typeOfTensor(tensor), {}};
  if (tensor.numel() > kMaxInputElements) {
    throw InputError(fmt::format("the program computes {}; tensift compares at most {} elements of a tensor",
                                 formatType(host.type), kMaxInputElements));
  }
  host.cells.resize(host.type.cellCount());
  if (!host.type.sparse) host.strides = tensor.strides().vec();
  if (isPlainMemory(tensor)) {
    forEachCell(tensor, host.type.dtype, std::span(host.cells), kLoad);
    return host;
  }
  const at::Tensor plain = tensor.requires_grad() ? tensor.detach() : tensor;
  viewOf(host).copy_(host.type.sparse ? plain.to_dense() : plain);
  return host;
}

at::Tensor fromHost(const Tensor& host, DType dtype) {
  if (narrowsNan(host, dtype)) return viewOf(host).to(scalarTypeOf(dtype));
  at::Tensor tensor = at::detail::empty_cpu(host.type.shape, scalarTypeOf(dtype));
  forEachCell(tensor, dtype, std::span(host.cells), kStore);
  return tensor;
}

void overwrite(const at::Tensor& tensor, const Tensor& host) {
  const DType dtype = host.type.dtype;
  if (isPlainMemory(tensor) && !narrowsNan(host, dtype))
    return forEachCell(tensor, dtype, std::span(host.cells), kStore);
  tensor.variable_data().copy_(fromHost(host, dtype));
}

at::Tensor cloneOf(const at::Tensor& tensor, at::MemoryFormat format) {
  // A bool that is viewed from other bytes becomes 0 or 1 in a copy.
  const bool copiesBytes = format == at::MemoryFormat::Preserve && isPlainMemory(tensor) && !tensor.requires_grad() &&
                           tensor.numel() > 0 && tensor.is_non_overlapping_and_dense() &&
                           tensor.scalar_type() != at::kBool;
  if (!copiesBytes) return tensor.clone(format);
  at::Tensor copy = at::detail::empty_strided_cpu(tensor.sizes(), tensor.strides(), tensor.scalar_type());
  std::memcpy(copy.mutable_data_ptr(), tensor.const_data_ptr(), tensor.nbytes());
  return copy;
}

std::vector<at::Tensor> tensorsIn(c10::ArrayRef<c10::IValue> values) {
  std::vector<at::Tensor> tensors;
  tensors.reserve(values.size());
  appendTensors(values, tensors);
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
