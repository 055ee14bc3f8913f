#include "graph/python.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>
#include <set>

#include "graph/catalogue.h"
#include "graph/memory.h"

namespace tensift {
namespace {

constexpr size_t kMaxLiteralElements = 1024;
constexpr size_t kLineWidth = 100;

// Python's keywords, and the names that the emitted functions need for themselves.
const std::set<std::string_view> kReserved{
    "F",         "Path",   "__debug__", "__file__", "and",    "as",    "assert", "async",  "await",   "break",
    "bytearray", "class",  "continue",  "def",      "del",    "elif",  "else",   "except", "finally", "for",
    "from",      "global", "if",        "import",   "in",     "inf",   "is",     "lambda", "nan",     "nonlocal",
    "not",       "or",     "pass",      "raise",    "return", "torch", "try",    "while",  "with",    "yield"};

const std::set<std::string_view> kCompileKeywords{"dynamic", "fullgraph", "mode"};

std::string torchDType(DType dtype) { return fmt::format("torch.{}", info(dtype).torchName); }

std::string nestedLiteral(const Tensor& tensor, size_t dim, size_t& next) {
  if (dim == tensor.type.shape.size()) {
    const Cell cell = tensor.cells[next++];
    if (tensor.type.dtype == DType::Bool) return cell != 0 ? "True" : "False";
    return formatCell(tensor.type.dtype, cell);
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

// The public function takes what the catalogue's row describes; anything more may only exist in ATen.
std::string spellingOf(const Node& node) {
  const Operator* row = findOperator(node.op);
  const auto isKeyword = [&](std::string_view keyword) {
    return std::ranges::count(node.args, keyword, &NamedArg::keyword) > 0;
  };
  if (row == nullptr || node.args.empty() || isKeyword("self") || !node.args[0].keyword.empty() ||
      (row->python.starts_with('.') && !node.args[0].arg.is<Ref>()) ||
      std::ranges::count(node.args, "", &NamedArg::keyword) > std::ranges::count(row->params, "", &Param::keyword)) {
    return "torch.ops.aten." + node.op;
  }
  return std::string(row->python);
}

class Emitter {
 public:
  Emitter(const Graph& graph, const CompileSettings& settings) : graph_(graph), settings_(settings) {}

  PythonProgram emit() {
    std::string body = programFunction();
    for (size_t call = 0; call < graph_.callCount(); ++call) body += "\n\n" + inputFunction(call);
    body += fmt::format("\n\ncompiled = torch.compile({})\n", compileArguments());
    program_.source = preamble(body) + "\n\n" + body;
    return std::move(program_);
  }

 private:
  std::string preamble(const std::string& body) const {
    const auto mentions = [&](std::string_view text) { return body.find(text) != std::string::npos; };
    std::string text;
    if (needsNonFinite_) text += "from math import inf, nan\n";
    if (!program_.dataFiles.empty()) text += "from pathlib import Path\n";
    text += text.empty() ? "import torch\n" : "\nimport torch\n";
    if (mentions("= F.")) text += "import torch.nn.functional as F\n";
    if (settings_.device != "cpu") {
      text += fmt::format("\ntorch.set_default_device({})\n", pythonString(settings_.device));
    }
    if (const size_t colon = settings_.backend.find(':'); colon != std::string::npos) {
      text += fmt::format("from {} import {} as backend\n", settings_.backend.substr(0, colon),
                          settings_.backend.substr(colon + 1));
    }
    return text;
  }

  std::string unusedName(std::string name) const {
    while (kReserved.contains(name) || graph_.defines(name)) name += '_';
    return name;
  }

  std::string variable(const std::string& name) const { return kReserved.contains(name) ? unusedName(name) : name; }

  template <typename Names>
  std::string variables(const Names& names) const {
    const auto rename = [&](const std::string& name) { return variable(name); };
    return fmt::to_string(fmt::join(names | std::views::transform(rename), ", "));
  }

  std::string numbers(std::string literal) {
    needsNonFinite_ |= literal.find('n') != std::string::npos;
    return literal;
  }

  std::string value(const Arg& arg) {
    if (const auto* ref = arg.as<Ref>()) return variable(ref->name);
    if (const auto* flag = arg.as<bool>()) return *flag ? "True" : "False";
    if (const auto* integer = arg.as<int64_t>()) return std::to_string(*integer);
    if (const auto* real = arg.as<double>()) return numbers(formatCell(DType::F64, realCell(*real)));
    if (const auto* text = arg.as<std::string>()) return pythonString(*text);
    if (const auto* dtype = arg.as<DType>()) return torchDType(*dtype);
    if (const auto* list = arg.as<Arg::List>()) {
      std::vector<std::string> items;
      for (const Arg& item : *list) items.push_back(value(item));
      return fmt::format("[{}]", fmt::join(items, ", "));
    }
    return "None";
  }

  std::string argument(const NamedArg& named) {
    if (named.keyword.empty()) return value(named.arg);
    // ATen has arguments called `from`.
    if (kReserved.contains(named.keyword) && named.keyword != "nan") {
      return fmt::format("**{{{}: {}}}", pythonString(named.keyword), value(named.arg));
    }
    return fmt::format("{}={}", named.keyword, value(named.arg));
  }

  std::string programFunction() {
    std::string text =
        fmt::format("def program({}):\n", variables(graph_.inputs | std::views::transform(&Input::name)));
    for (const Node& node : graph_.nodes) {
      std::string callee = spellingOf(node);
      std::vector<std::string> args;
      args.reserve(node.args.size());
      for (const NamedArg& named : node.args) args.push_back(argument(named));
      if (callee.starts_with('.')) {
        callee.insert(0, args.front());
        args.erase(args.begin());
      }
      text += fmt::format("    {} = {}({})\n", variables(node.results), callee, fmt::join(args, ", "));
    }
    return text + fmt::format("    return {}\n", variables(graph_.outputs));
  }

  std::string tensor(const Tensor& tensor, const std::string& fileName) {
    const std::string dtype = torchDType(tensor.type.dtype);
    if (tensor.cells.empty()) return fmt::format("torch.zeros({}, dtype={})", tensor.type.shape, dtype);
    if (tensor.cells.size() <= kMaxLiteralElements) {
      size_t next = 0;
      return fmt::format("torch.tensor({}, dtype={})", numbers(nestedLiteral(tensor, 0, next)), dtype);
    }
    program_.dataFiles[fileName].assign(reinterpret_cast<const char*>(tensor.cells.data()),
                                        tensor.cells.size() * sizeof(Cell));
    return fmt::format(
        "torch.frombuffer(bytearray(Path(__file__).with_name({}).read_bytes()), dtype={}).reshape({}).to({}, {}, "
        "copy=True)",
        pythonString(fileName), torchDType(isFloat(tensor.type.dtype) ? DType::F64 : DType::I64), tensor.type.shape,
        pythonString(settings_.device), dtype);
  }

  std::string inputFunction(size_t call) {
    const std::vector<Input> inputs = graph_.inputsOfCall(call);
    const InputMemory memory = materialize(inputs);
    std::string text = fmt::format("def {}():\n", inputFunctionName(call));
    for (size_t i = 0; i < inputs.size(); ++i) {
      const Input& input = inputs[i];
      const std::string name = variable(input.name);
      const Tensor& storage = memory.storages[memory.storageOf[i]];
      const std::string fileName = fmt::format("{}.{}.bin", input.name, call + 1);
      if (!input.strides && input.offset == 0 && std::ranges::count(memory.storageOf, memory.storageOf[i]) == 1) {
        text += wrapped(fmt::format("{} = {}", name, tensor(readInput(input, storage), fileName)));
      } else {
        const std::string base = unusedName((input.shares.empty() ? input.name : input.shares) + "_storage");
        if (input.shares.empty()) text += wrapped(fmt::format("{} = {}", base, tensor(storage, fileName)));
        text += fmt::format("    {} = {}.as_strided({}, {}, {})\n", name, base, input.type.shape, input.layoutStrides(),
                            input.offset);
      }
      if (input.requiresGrad) text += fmt::format("    {}.requires_grad_()\n", name);
      for (const int64_t dim : input.dynamicDims) {
        // The strict mark_dynamic raises when a program pins the size, which is no fault of the compiler.
        text += fmt::format("    torch._dynamo.maybe_mark_dynamic({}, {})\n", name, dim);
      }
    }
    return text + fmt::format("    return [{}]\n", variables(inputs | std::views::transform(&Input::name)));
  }

  std::string compileArguments() {
    std::string text = "program";
    if (settings_.backend != CompileSettings().backend) {
      const bool isImported = settings_.backend.find(':') != std::string::npos;
      text += ", backend=" + (isImported ? "backend" : pythonString(settings_.backend));
    }
    std::vector<std::string> options;
    for (const NamedArg& option : graph_.options) {
      if (kCompileKeywords.contains(option.keyword)) {
        text += ", " + argument(option);
      } else {
        options.push_back(fmt::format("{}: {}", pythonString(option.keyword), value(option.arg)));
      }
    }
    return options.empty() ? text : fmt::format("{}, options={{{}}}", text, fmt::join(options, ", "));
  }

  const Graph& graph_;
  const CompileSettings& settings_;
  PythonProgram program_;
  bool needsNonFinite_ = false;
};

}  // namespace

PythonProgram emitPython(const Graph& graph, const CompileSettings& settings) {
  return Emitter(graph, settings).emit();
}

std::string inputFunctionName(size_t call) {
  return call == 0 ? "make_inputs" : fmt::format("make_inputs_{}", call + 1);
}

std::string pythonString(std::string_view text) { return fmt::format("{:?}", text); }

}  // namespace tensift
