#pragma once

#include <array>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "graph/ir/tensor.h"

namespace tensift {

struct None {
  bool operator==(const None&) const = default;
};

// A use of an input or of a node's result.
struct Ref {
  std::string name;
  bool operator==(const Ref&) const = default;
};

struct SizeStep {
  enum class Operation { Add, Subtract, Multiply, FloorDivide, Modulo, Min, Max };
  Operation operation;
  // The right operand; with a tensor, the dimension whose size that is.
  int64_t number;
  std::optional<Ref> tensor{};
};

// A Python number that the program reads from a tensor: `x.size(dim)`, or without a dimension `x.item()`.
struct ReadNumber {
  Ref tensor;
  std::optional<int64_t> dim{};
  // Arithmetic on a size, from left to right.
  std::vector<SizeStep> steps{};
};

// A function of the graph, or one of PyTorch's constants such as "torch.channels_last".
struct Symbol {
  std::string name;
  bool operator==(const Symbol&) const = default;
};

// PyTorch's memory formats and layouts, each in the order of its own enumeration.
inline constexpr auto kMemoryFormats = std::to_array<std::string_view>(
    {"torch.contiguous_format", "torch.preserve_format", "torch.channels_last", "torch.channels_last_3d"});
inline constexpr auto kLayouts =
    std::to_array<std::string_view>({"torch.strided", "torch.sparse_coo", "torch.sparse_csr"});

struct Arg {
  using List = std::vector<Arg>;
  std::variant<None, bool, int64_t, double, std::string, DType, Symbol, Ref, ReadNumber, List> value;

  template <typename T>
  const T* as() const {
    return std::get_if<T>(&value);
  }
  template <typename T>
  T* as() {
    return std::get_if<T>(&value);
  }
  template <typename T>
  bool is() const {
    return std::holds_alternative<T>(value);
  }
};

Arg integerList(const Shape& values);

struct NamedArg {
  // Empty for a positional argument; those come first.
  std::string keyword;
  Arg arg;
};

// Where something stood in its file; zero for what was generated.
struct Position {
  int line = 0;
  int column = 0;
};

// An option that starts so is a setting of torch._dynamo.config.
inline constexpr std::string_view kDynamoPrefix = "dynamo.";
inline constexpr std::string_view kSharedRandomOption = "fallback_random";
inline constexpr std::string_view kCond = "cond";
inline constexpr std::string_view kCustomPrefix = "custom.";
inline constexpr std::string_view kForeachPrefix = "_foreach_";

struct Node {
  std::vector<std::string> results;
  // An ATen name, with or without its overload: "add", "add.Tensor". Or "cond", or "custom." and a function's name.
  std::string op;
  std::vector<NamedArg> args;
  Position position{};

  // The name without the overload.
  std::string_view baseName() const { return std::string_view(op).substr(0, op.find('.')); }
  // In-place and out= forms.
  bool mutates() const;
  // An in-place foreach operator. Its results are the tensors of its first list.
  bool writesEach() const { return op.starts_with(kForeachPrefix) && baseName().ends_with('_'); }
  std::vector<std::string> operands() const;
  const Arg* keyword(std::string_view name) const;
  bool isCustom() const { return op.starts_with(kCustomPrefix); }
  // The functions of the graph that it calls.
  std::vector<std::string> callees() const;
};

// The body of a custom operator, or a branch of cond. Its results are fresh and contiguous, unless it mutates.
struct Function {
  std::string name;
  std::vector<std::string> parameters;
  std::vector<Node> nodes{};
  std::vector<std::string> outputs{};
  // As a custom operator, it also has an overload that writes to `out`.
  bool hasOutVariant = false;

  // Then it writes to its first parameters, and returns those.
  bool mutates() const { return name.ends_with('_'); }
};

struct Input {
  std::string name;
  TensorType type;
  uint64_t seed = 0;
  // Seeded values are uniform between these, the upper one left out.
  std::optional<std::pair<double, double>> range{};
  // Literal values in row-major order, instead of seeded ones.
  std::optional<std::vector<Cell>> values{};
  std::optional<Shape> strides{};
  int64_t offset = 0;
  // An earlier input whose storage this one views.
  std::string shares{};
  bool requiresGrad = false;
  Shape dynamicDims{};
  // A quarter of the seeded values are drawn from these instead.
  std::vector<Cell> specials{};
  // A Python number and no tensor. It has no dimensions and one literal value.
  bool isNumber = false;
  // The compiler may not look at the sizes of `dynamicDims`.
  bool isUnbacked = false;
  // A weight, which freezing takes for a constant.
  bool isParameter = false;
  // The caller of the compiled program writes to it between the forward and the backward pass.
  bool isOverwritten = false;

  Shape layoutStrides() const { return strides ? *strides : contiguousStrides(type.shape); }
};

// The attributes of an input that are a bare word.
struct InputFlag {
  std::string_view name;
  bool Input::* isSet;
};
inline constexpr auto kInputFlags = std::to_array<InputFlag>({{"requires_grad", &Input::requiresGrad},
                                                              {"unbacked", &Input::isUnbacked},
                                                              {"parameter", &Input::isParameter},
                                                              {"overwritten", &Input::isOverwritten}});

// `number` is a bool, an integer or a double.
Input numberInput(std::string name, const Arg& number);
Arg numberOf(const Input& input);

enum class GradMode { Enabled, NoGrad, Inference };
inline constexpr auto kGradModeNames = std::to_array<std::string_view>({"enable_grad", "no_grad", "inference_mode"});

struct Graph {
  // For the compiler: keywords of torch.compile, and anything else is one of its `options`.
  std::vector<NamedArg> options;
  std::vector<Input> inputs;
  std::vector<Node> nodes;
  std::vector<std::string> outputs;
  // Whether each call is differentiated, with cotangents of ones and with uneven ones.
  bool backward = false;
  // Calls of the same compiled program after the first, each with the inputs that differ from the first's.
  std::vector<std::vector<Input>> furtherCalls;
  std::vector<Function> functions{};
  // The contexts in which the program is called.
  GradMode gradMode = GradMode::Enabled;
  std::optional<DType> autocast{};
  // By output, the uneven cotangents that the graph states.
  std::map<std::string, std::vector<double>> cotangents{};

  size_t callCount() const { return furtherCalls.size() + 1; }
  std::vector<Input> inputsOfCall(size_t call) const;
  // The values repeat over the output's elements, in row-major order.
  std::vector<double> unevenCotangent(size_t output) const;
  bool mutates() const;
  // The compiler is asked to draw the random numbers that eager does.
  bool sharesRandomNumbers() const;
  bool defines(std::string_view name) const;
  // Null if there is none of that name.
  const Function* findFunction(std::string_view name) const;
};

// Calls `visit` on every argument that is not a list, also inside lists.
template <typename ArgType, typename Visit>
void forEachLeaf(ArgType& arg, const Visit& visit) {
  if (auto* list = arg.template as<Arg::List>()) {
    for (auto& item : *list) forEachLeaf(item, visit);
  } else {
    visit(arg);
  }
}

template <typename NodeType, typename Visit>
void forEachRef(NodeType& node, const Visit& visit) {
  for (auto& named : node.args) {
    forEachLeaf(named.arg, [&](auto& leaf) {
      if (auto* ref = leaf.template as<Ref>()) visit(*ref);
      auto* read = leaf.template as<ReadNumber>();
      if (read == nullptr) return;
      visit(read->tensor);
      for (auto& step : read->steps) {
        if (step.tensor) visit(*step.tensor);
      }
    });
  }
}

}  // namespace tensift
