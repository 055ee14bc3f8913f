#include <fmt/ranges.h>

#include <algorithm>

#include "emit/python_text.h"
#include "graph/ir/memory.h"

namespace tensift {
namespace {

constexpr size_t kMaxLiteralCells = 1024;
constexpr size_t kLineWidth = 100;

std::string nestedLiteral(const Tensor& tensor, size_t dim, size_t& next) {
  const DType dtype = tensor.type.dtype;
  if (dim == tensor.type.shape.size()) {
    const Cell cell = tensor.cells[next++];
    if (dtype == DType::Bool) return cell != 0 ? "True" : "False";
    if (!isComplex(dtype)) return formatCell(dtype, cell);
    return fmt::format("complex({}, {})", formatCell(dtype, cell), formatCell(dtype, tensor.cells[next++]));
  }
  std::vector<std::string> items;
  items.reserve(tensor.type.shape[dim]);
  for (int64_t i = 0; i < tensor.type.shape[dim]; ++i) items.push_back(nestedLiteral(tensor, dim + 1, next));
  return fmt::format("[{}]", fmt::join(items, ", "));
}

// Breaks a long statement after commas, which in what we emit always lie inside brackets.
std::string wrapped(std::string_view statement, std::string_view indent) {
  std::string text(indent);
  while (statement.size() > kLineWidth) {
    const size_t comma = statement.rfind(", ", kLineWidth);
    if (comma == std::string_view::npos) break;
    text += fmt::format("{}\n{}    ", statement.substr(0, comma + 1), indent);
    statement.remove_prefix(comma + 2);
  }
  return fmt::format("{}{}\n", text, statement);
}

std::string dtypeKeyword(DType dtype) { return dtype == DType::F32 ? "" : ", dtype=" + torchDType(dtype); }

bool isDrawn(const Input& input, const TensorType& type, const PythonStyle& style) {
  const bool fitsRandn = isFloat(type.dtype) && !info(type.dtype).name.starts_with("f8") && input.specials.empty();
  const bool isSeededInteger =
      !input.values && input.range && style.drawsAbove < kMaxLiteralCells && type.cellCount() > kMaxLiteralCells / 16;
  return isFloat(type.dtype) ? fitsRandn && type.cellCount() > style.drawsAbove : isSeededInteger;
}

std::string drawnExpression(const Input& input, const TensorType& type) {
  const std::string sizes = type.shape.empty() ? "()" : fmt::to_string(fmt::join(type.shape, ", "));
  if (!input.range) return fmt::format("torch.randn({}{})", sizes, dtypeKeyword(type.dtype));
  const auto [low, high] = *input.range;
  if (isFloat(type.dtype))
    return fmt::format("torch.empty({}{}).uniform_({}, {})", sizes, dtypeKeyword(type.dtype), low, high);
  return fmt::format("torch.randint({:.0f}, {:.0f}, {}, dtype={})", low, high, type.shape, torchDType(type.dtype));
}

std::string tensorExpression(const Tensor& tensor, const std::string& device, const std::string& fileName,
                             std::map<std::string, std::string>& dataFiles) {
  const DType dtype = tensor.type.dtype;
  if (tensor.cells.empty()) return fmt::format("torch.zeros({}, dtype={})", tensor.type.shape, torchDType(dtype));
  if (tensor.cells.size() <= kMaxLiteralCells) {
    size_t next = 0;
    return fmt::format("torch.tensor({}{})", nestedLiteral(tensor, 0, next),
                       dtype == DType::I64 ? "" : dtypeKeyword(dtype));
  }
  dataFiles[fileName].assign(reinterpret_cast<const char*>(tensor.cells.data()), tensor.cells.size() * sizeof(Cell));
  return fmt::format(
      "torch.frombuffer(bytearray(Path(__file__).with_name({}).read_bytes()), dtype={}).reshape({}).to({}, {}, "
      "copy=True)",
      pythonString(fileName), torchDType(cellType(dtype)), tensor.type.shape, pythonString(device), torchDType(dtype));
}

}  // namespace

std::string emitInputFunction(const Graph& graph, size_t call, const std::string& device, const PythonStyle& style,
                              std::map<std::string, std::string>& dataFiles) {
  const PythonText python(graph);
  const std::vector<Input> inputs = graph.inputsOfCall(call);
  const InputMemory memory = materialize(inputs);
  const std::string_view indent = style.isFlat ? "" : "    ";
  bool draws = false;
  std::string text;
  const auto add = [&](const std::string& statement) { text += wrapped(statement, indent); };
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Input& input = inputs[i];
    const std::string name = python.variable(input.name);
    const Tensor& storage = memory.storages[memory.storageOf[i]];
    const auto assign = [&](const std::string& target, const Tensor& tensor) {
      const std::string fileName = fmt::format("{}.{}.bin", input.name, call + 1);
      const bool isRandom = isDrawn(input, tensor.type, style);
      draws |= isRandom;
      add(fmt::format(
          "{} = {}", target,
          isRandom ? drawnExpression(input, tensor.type) : tensorExpression(tensor, device, fileName, dataFiles)));
    };
    if (input.isNumber) {
      add(fmt::format("{} = {}", name, python.value(numberOf(input))));
    } else if (!input.strides && input.offset == 0 && std::ranges::count(memory.storageOf, memory.storageOf[i]) == 1) {
      assign(name, readInput(input, storage));
    } else {
      const std::string base = python.unusedName((input.shares.empty() ? input.name : input.shares) + "_storage");
      if (input.shares.empty()) assign(base, storage);
      add(fmt::format("{} = {}.as_strided({}, {}, {})", name, base, input.type.shape, input.layoutStrides(),
                      input.offset));
    }
    if (input.isParameter) {
      add(fmt::format("{0} = torch.nn.Parameter({0}, requires_grad={1})", name, input.requiresGrad ? "True" : "False"));
    } else if (input.requiresGrad) {
      add(name + ".requires_grad_()");
    }
    // The strict mark_dynamic raises when a program pins the size, which is no fault of the compiler.
    const std::string_view mark = input.isUnbacked ? "decorators.mark_unbacked" : "maybe_mark_dynamic";
    for (const int64_t dim : input.dynamicDims) add(fmt::format("torch._dynamo.{}({}, {})", mark, name, dim));
  }
  if (draws) text.insert(0, fmt::format("{}torch.manual_seed({})\n", indent, call));
  return style.isFlat
             ? text
             : fmt::format("def {}():\n{}    return [{}]\n", inputFunctionName(call), text, python.inputVariables());
}

}  // namespace tensift
