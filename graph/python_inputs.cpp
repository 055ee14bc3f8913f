#include <fmt/ranges.h>

#include <algorithm>

#include "graph/memory.h"
#include "graph/python_text.h"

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
std::string wrapped(std::string_view statement) {
  std::string text = "    ";
  while (statement.size() > kLineWidth) {
    const size_t comma = statement.rfind(", ", kLineWidth);
    if (comma == std::string_view::npos) break;
    text += fmt::format("{}\n        ", statement.substr(0, comma + 1));
    statement.remove_prefix(comma + 2);
  }
  return fmt::format("{}{}\n", text, statement);
}

std::string tensorExpression(const Tensor& tensor, const std::string& device, const std::string& fileName,
                             std::map<std::string, std::string>& dataFiles) {
  const DType dtype = tensor.type.dtype;
  if (tensor.cells.empty()) return fmt::format("torch.zeros({}, dtype={})", tensor.type.shape, torchDType(dtype));
  if (tensor.cells.size() <= kMaxLiteralCells) {
    size_t next = 0;
    return fmt::format("torch.tensor({}, dtype={})", nestedLiteral(tensor, 0, next), torchDType(dtype));
  }
  dataFiles[fileName].assign(reinterpret_cast<const char*>(tensor.cells.data()), tensor.cells.size() * sizeof(Cell));
  return fmt::format(
      "torch.frombuffer(bytearray(Path(__file__).with_name({}).read_bytes()), dtype={}).reshape({}).to({}, {}, "
      "copy=True)",
      pythonString(fileName), torchDType(cellType(dtype)), tensor.type.shape, pythonString(device), torchDType(dtype));
}

}  // namespace

std::string emitInputFunction(const Graph& graph, size_t call, const std::string& device,
                              std::map<std::string, std::string>& dataFiles) {
  const PythonText python(graph);
  const std::vector<Input> inputs = graph.inputsOfCall(call);
  const InputMemory memory = materialize(inputs);
  std::string text = fmt::format("def {}():\n", inputFunctionName(call));
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Input& input = inputs[i];
    const std::string name = python.variable(input.name);
    const Tensor& storage = memory.storages[memory.storageOf[i]];
    const auto assignment = [&](const std::string& target, const Tensor& tensor) {
      const std::string fileName = fmt::format("{}.{}.bin", input.name, call + 1);
      return wrapped(fmt::format("{} = {}", target, tensorExpression(tensor, device, fileName, dataFiles)));
    };
    if (input.isNumber) {
      text += fmt::format("    {} = {}\n", name, python.value(numberOf(input)));
    } else if (!input.strides && input.offset == 0 && std::ranges::count(memory.storageOf, memory.storageOf[i]) == 1) {
      text += assignment(name, readInput(input, storage));
    } else {
      const std::string base = python.unusedName((input.shares.empty() ? input.name : input.shares) + "_storage");
      if (input.shares.empty()) text += assignment(base, storage);
      text += fmt::format("    {} = {}.as_strided({}, {}, {})\n", name, base, input.type.shape, input.layoutStrides(),
                          input.offset);
    }
    if (input.requiresGrad) text += fmt::format("    {}.requires_grad_()\n", name);
    for (const int64_t dim : input.dynamicDims) {
      // The strict mark_dynamic raises when a program pins the size, which is no fault of the compiler.
      text += fmt::format("    torch._dynamo.maybe_mark_dynamic({}, {})\n", name, dim);
    }
  }
  return text + fmt::format("    return [{}]\n", python.inputVariables());
}

}  // namespace tensift
