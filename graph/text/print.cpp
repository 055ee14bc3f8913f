#include <fmt/format.h>

#include <algorithm>

#include "graph/ir/settings.h"
#include "graph/ir/sizes.h"
#include "graph/text/text.h"

namespace tensift {
namespace {

// The fuzzer prints a program for every node that it tries, so this appends to one buffer and parses no format strings.
class Printer {
 public:
  explicit Printer(const Graph& graph) : graph_(graph) {}

  std::string print() {
    put("tensift-graph ", int64_t{kGraphFormatVersion}, "\n");
    for (const NamedArg& option : graph_.options) put("option ", option, "\n");
    for (const Setting& setting : allSettings()) {
      if (setting.isContext() && setting.isSet(graph_)) put("with ", setting.spelling(graph_), "\n");
    }
    for (const Function& function : graph_.functions) {
      put("function ", function.name, "(", function.parameters, function.hasOutVariant ? ") out_variant\n" : ")\n");
      putBody(function.nodes, function.outputs, "  ");
    }
    for (const Input& input : graph_.inputs) putInput(input);
    putBody(graph_.nodes, graph_.outputs, "");
    if (graph_.backward) putBackward();
    for (const auto& call : graph_.furtherCalls) {
      put("call\n");
      for (const Input& input : call) putInput(input);
    }
    return fmt::to_string(text_);
  }

 private:
  template <typename... Parts>
  void put(const Parts&... parts) {
    (append(parts), ...);
  }

  void append(std::string_view text) {
    const size_t size = text_.size();
    text_.resize(size + text.size());
    text.copy(text_.data() + size, text.size());
  }

  void append(int64_t integer) {
    if (integer >= 0 && integer <= 9) return text_.push_back(static_cast<char>('0' + integer));
    const fmt::format_int digits(integer);
    put(std::string_view(digits.data(), digits.size()));
  }

  template <typename Item>
  void append(const std::vector<Item>& items) {
    for (const Item& item : items) {
      if (&item != items.data()) put(std::is_same_v<Item, int64_t> ? "," : ", ");
      put(item);
    }
  }

  void append(const NamedArg& named) {
    if (!named.keyword.empty()) put(named.keyword, "=");
    put(named.arg);
  }

  void append(const Arg& arg) {
    if (const auto* ref = arg.as<Ref>()) return put(ref->name);
    if (const auto* read = arg.as<ReadNumber>()) return put(spelled(*read, std::identity()));
    if (const auto* symbol = arg.as<Symbol>()) return put(symbol->name);
    if (const auto* flag = arg.as<bool>()) return put(*flag ? "true" : "false");
    if (const auto* integer = arg.as<int64_t>()) return put(*integer);
    if (const auto* real = arg.as<double>()) return put(formatCell(DType::F64, realCell(*real)));
    if (const auto* text = arg.as<std::string>()) {
      const std::string_view quote = text->find('"') == std::string::npos ? "\"" : "'";
      return put(quote, *text, quote);
    }
    if (const auto* dtype = arg.as<DType>()) {
      // A value named f16 hides the short spelling.
      const DTypeInfo& type = info(*dtype);
      return graph_.defines(type.name) ? put("torch.", type.torchName) : put(type.name);
    }
    if (const auto* list = arg.as<Arg::List>()) return put("[", *list, "]");
    put("none");
  }

  void putCells(std::string_view key, DType dtype, const std::vector<Cell>& cells) {
    put(key, "[");
    for (const Cell& cell : cells) put(&cell == cells.data() ? "" : ", ", formatCell(dtype, cell));
    put("]");
  }

  void putInput(const Input& input) {
    if (input.isNumber) return put("input ", input.name, " = ", numberOf(input), "\n");
    const TensorType& type = input.type;
    put("input ", input.name, type.sparse ? " sparse " : " ", info(type.dtype).name, "[", type.shape, "]");
    if (!input.shares.empty()) {
      put(" shares=", input.shares);
    } else if (input.values) {
      putCells(" values=", type.dtype, *input.values);
    } else {
      put(" seed=", static_cast<int64_t>(input.seed));
      if (input.range) put(fmt::format(" range=[{},{}]", input.range->first, input.range->second));
      if (!input.specials.empty()) putCells(" special=", type.dtype, input.specials);
    }
    if (input.strides) put(" strides=[", *input.strides, "]");
    if (input.offset != 0) put(" offset=", input.offset);
    for (const InputFlag& flag : kInputFlags) {
      if (input.*flag.isSet) put(" ", flag.name);
    }
    if (!input.dynamicDims.empty()) put(" dynamic=[", input.dynamicDims, "]");
    put("\n");
  }

  void putBackward() {
    put("backward");
    for (const auto& [output, values] : graph_.cotangents) {
      if (std::ranges::count(graph_.outputs, output) == 0) continue;
      std::vector<Cell> cells(values.size());
      std::ranges::transform(values, cells.begin(), realCell);
      putCells(" " + output + "=", DType::F64, cells);
    }
    put("\n");
  }

  void putBody(const std::vector<Node>& nodes, const std::vector<std::string>& outputs, std::string_view indent) {
    for (const Node& node : nodes) put(indent, node.results, " = ", node.op, "(", node.args, ")\n");
    put(indent, "return ", outputs, "\n");
  }

  const Graph& graph_;
  fmt::basic_memory_buffer<char, 4096> text_;
};

}  // namespace

std::string printGraph(const Graph& graph) { return Printer(graph).print(); }

}  // namespace tensift
