#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <ranges>
#include <set>

#include "graph/input_rules.h"
#include "graph/text.h"
#include "support/text.h"

namespace tensift {
namespace {

using Kind = Token::Kind;

constexpr int kMaxListDepth = 32;

template <typename... Args>
[[noreturn]] void fail(const Token& at, fmt::format_string<Args...> cause, Args&&... args) {
  throw GraphError(at.position, fmt::format(cause, std::forward<Args>(args)...));
}

std::optional<Arg> namedConstant(std::string_view word) {
  if (word == "none" || word == "None") return Arg{};
  if (word == "true" || word == "True") return Arg{true};
  if (word == "false" || word == "False") return Arg{false};
  if (word == "nan") return Arg{double{NAN}};
  if (word == "inf") return Arg{double{INFINITY}};
  return std::nullopt;
}

Arg parseNumber(const Token& token) {
  const std::string_view text = token.text.substr(token.text.starts_with('+') ? 1 : 0);
  const auto read = [&](auto value) -> std::optional<Arg> {
    const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
    if (end != text.end() || text.empty()) return std::nullopt;
    if (error != std::errc()) fail(token, "the number {} is out of range", token.describe());
    return Arg{value};
  };
  if (auto integer = read(int64_t{})) return *integer;
  if (auto real = read(double{})) return *real;
  fail(token, "{} is not a number", token.describe());
}

std::optional<double> numberOf(const Arg& arg) {
  if (const auto* real = arg.as<double>()) return *real;
  if (const auto* integer = arg.as<int64_t>()) return static_cast<double>(*integer);
  if (const auto* flag = arg.as<bool>()) return *flag ? 1 : 0;
  return std::nullopt;
}

class Parser {
 public:
  explicit Parser(std::string_view text) : lexer_(text) {}

  Graph parse() {
    header();
    while (skipToStatement()) {
      statement();
      endOfLine();
    }
    if (!returned_) fail(lexer_.peek(), "the graph has no 'return' line");
    return std::move(graph_);
  }

 private:
  bool atLineEnd() const { return lexer_.peek().kind == Kind::EndOfLine || lexer_.peek().kind == Kind::EndOfFile; }

  void endOfLine() const {
    if (!atLineEnd()) lexer_.failExpecting("the end of the line");
  }

  bool skipToStatement() {
    while (lexer_.peek().kind == Kind::EndOfLine) lexer_.take();
    return lexer_.peek().kind != Kind::EndOfFile;
  }

  void header() {
    skipToStatement();
    if (lexer_.peek().text != "tensift-graph") lexer_.failExpecting("the header 'tensift-graph 1'");
    lexer_.take();
    const Token at = lexer_.peek();
    const int64_t version = integer("the format's version");
    if (version < 1 || version > kGraphFormatVersion) {
      fail(at, "format version {} is unknown to this release, which reads version {}", version, kGraphFormatVersion);
    }
    endOfLine();
  }

  void statement() {
    const Token first = lexer_.expectWord("a statement");
    const bool isNode = lexer_.atSymbol('=') || lexer_.atSymbol(',');
    const bool followsReturn = !isNode && (first.text == "backward" || first.text == "call");
    const bool isCallInput = !isNode && first.text == "input" && !graph_.furtherCalls.empty();
    if (returned_ && !followsReturn && !isCallInput) fail(first, "only 'backward' and 'call' may follow 'return'");
    if (!returned_ && followsReturn) fail(first, "{} belongs after 'return'", first.describe());

    if (isNode) return node(first);
    if (first.text == "input") return isCallInput ? callInput() : input();
    if (first.text == "option") return option();
    if (first.text == "return") return outputs();
    if (first.text == "backward") {
      graph_.backward = true;
    } else if (first.text == "call") {
      graph_.furtherCalls.emplace_back();
    } else {
      fail(first, "{} starts no statement (an operator is written 'name = operator(...)'){}", first.describe(),
           suggestion(first.text, {"input", "option", "return", "backward", "call"}));
    }
  }

  void define(const Token& name) {
    if (name.text.find_first_of(".-") != std::string_view::npos || namedConstant(name.text)) {
      fail(name, "{} cannot name a value", name.describe());
    }
    if (!defined_.emplace(name.text).second) fail(name, "{} is already defined", name.describe());
  }

  std::string use(const Token& name) const {
    if (!defined_.contains(name.text)) {
      fail(name, "{} is not defined{}", name.describe(), suggestion(name.text, {defined_.begin(), defined_.end()}));
    }
    return std::string(name.text);
  }

  void node(const Token& first) {
    std::vector<Token> results{first};
    while (lexer_.accept(',')) results.push_back(lexer_.expectWord("the name of a result"));
    lexer_.expect('=', "after the results");
    Token op = lexer_.expectWord("an operator");
    for (const std::string_view prefix : {"torch.ops.", "aten."}) {
      if (op.text.starts_with(prefix)) op.text.remove_prefix(prefix.size());
    }
    Node node{{}, std::string(op.text), {}, op.position};
    lexer_.expect('(', "after the operator");
    sequence(')', [&] { argument(node); });
    for (const Token& result : results) {
      define(result);
      node.results.emplace_back(result.text);
    }
    graph_.nodes.push_back(std::move(node));
  }

  void argument(Node& node) {
    const Token first = lexer_.peek();
    if (Lexer ahead = lexer_; ahead.take().kind == Kind::Word && ahead.accept('=')) {
      lexer_ = ahead;
      node.args.push_back({uniqueKeyword(first, node.args), value()});
    } else if (!node.args.empty() && !node.args.back().keyword.empty()) {
      fail(first, "a positional argument cannot follow a keyword argument");
    } else {
      node.args.push_back({"", value()});
    }
  }

  static std::string uniqueKeyword(const Token& keyword, const std::vector<NamedArg>& earlier) {
    if (std::ranges::count(earlier, keyword.text, &NamedArg::keyword) > 0) {
      fail(keyword, "{} is given twice", keyword.describe());
    }
    return std::string(keyword.text);
  }

  template <typename Item>
  void sequence(char close, const Item& item) {
    while (!lexer_.accept(close)) {
      if (atLineEnd()) lexer_.failExpecting(fmt::format("'{}'", close));
      item();
      if (!lexer_.accept(',') && !lexer_.atSymbol(close)) lexer_.failExpecting(fmt::format("',' or '{}'", close));
    }
  }

  Arg value(int depth = 0) {
    const Token token = lexer_.peek();
    if (lexer_.accept('[')) {
      if (depth == kMaxListDepth) fail(token, "lists nest at most {} deep", kMaxListDepth);
      Arg::List list;
      sequence(']', [&] { list.push_back(value(depth + 1)); });
      return {std::move(list)};
    }
    if (token.kind == Kind::Number) return parseNumber(lexer_.take());
    if (token.kind == Kind::String) return {std::string(lexer_.take().text.substr(1, token.text.size() - 2))};
    lexer_.expectWord("a value");
    if (auto constant = namedConstant(token.text)) return *constant;
    if (const auto dtype = parseDType(token.text); dtype && !defined_.contains(token.text)) return {*dtype};
    return {Ref{use(token)}};
  }

  int64_t integer(std::string_view what) {
    if (lexer_.peek().kind != Kind::Number || !parseNumber(lexer_.peek()).is<int64_t>()) lexer_.failExpecting(what);
    return *parseNumber(lexer_.take()).as<int64_t>();
  }

  Shape integers(std::string_view what) {
    lexer_.expect('[', fmt::format("to open the {}", what));
    Shape list;
    sequence(']', [&] { list.push_back(integer("a whole number")); });
    return list;
  }

  std::vector<Cell> literalValues(DType dtype) {
    const Token at = lexer_.peek();
    const Arg literal = value();
    std::vector<Cell> cells;
    forEachLeaf(literal, [&](const Arg& leaf) {
      const auto number = numberOf(leaf);
      if (!number) fail(at, "value {} is not a number", cells.size() + 1);
      if (isFloat(dtype)) return cells.push_back(realCell(roundTo(dtype, *number)));
      if (leaf.is<double>() || *number < info(dtype).lowest || *number > info(dtype).highest) {
        fail(at, "value {} does not fit {}", cells.size() + 1, info(dtype).name);
      }
      cells.push_back(leaf.is<int64_t>() ? *leaf.as<int64_t>() : static_cast<Cell>(*number));
    });
    return cells;
  }

  void attribute(Input& input, const Token& key) {
    static const std::vector<std::string> kKeys{"seed",   "range",  "values",  "strides",
                                                "offset", "shares", "dynamic", "requires_grad"};
    if (std::ranges::count(kKeys, key.text) == 0) {
      fail(key, "an input has no attribute {} (there are {}){}", key.describe(), fmt::join(kKeys, ", "),
           suggestion(key.text, kKeys));
    }
    if (key.text == "requires_grad") {
      input.requiresGrad = true;
      return;
    }
    lexer_.expect('=', fmt::format("after {}", key.describe()));
    if (key.text == "seed") input.seed = integer("a whole number");
    if (key.text == "values") input.values = literalValues(input.type.dtype);
    if (key.text == "strides") input.strides = integers("strides");
    if (key.text == "offset") input.offset = integer("a whole number");
    if (key.text == "shares") input.shares = lexer_.expectWord("the name of an input").text;
    if (key.text == "dynamic") input.dynamicDims = integers("dimensions");
    if (key.text == "range") {
      const auto bounds = literalValues(DType::F64);
      if (bounds.size() != 2) fail(key, "a range is [low, high]");
      input.range = {asReal(bounds[0]), asReal(bounds[1])};
    }
  }

  Input inputDescription(const Token& name) {
    const Token type = lexer_.expectWord("a type such as f32[2,3]");
    const auto dtype = parseDType(type.text);
    if (!dtype) {
      fail(type, "{} is not a dtype (there are {})", type.describe(),
           fmt::join(allDTypes() | std::views::transform(&DTypeInfo::name), ", "));
    }
    // Inputs without a seed must not all hold the same numbers.
    Input input{std::string(name.text), {*dtype, integers("shape")}, ++inputsRead_};
    std::set<std::string_view> given;
    while (!atLineEnd()) {
      const Token key = lexer_.expectWord("an attribute such as seed=1");
      if (!given.insert(key.text).second) fail(key, "{} is given twice", key.describe());
      attribute(input, key);
    }
    return input;
  }

  static void check(const Token& at, const Input& input, const std::vector<Input>& callInputs) {
    const std::string fault = findInputFault(input, callInputs);
    if (!fault.empty()) fail(at, "input '{}': {}", input.name, fault);
  }

  void input() {
    const Token name = lexer_.expectWord("the input's name");
    define(name);
    graph_.inputs.push_back(inputDescription(name));
    check(name, graph_.inputs.back(), graph_.inputs);
  }

  void callInput() {
    const Token name = lexer_.expectWord("the input's name");
    std::vector<Input>& call = graph_.furtherCalls.back();
    if (std::ranges::count(graph_.inputs, name.text, &Input::name) == 0) {
      fail(name, "{} is not an input of the graph", name.describe());
    }
    if (std::ranges::count(call, name.text, &Input::name) > 0) fail(name, "{} is given twice", name.describe());
    call.push_back(inputDescription(name));
    const std::vector<Input> inputs = graph_.inputsOfCall(graph_.furtherCalls.size());
    for (const Input& input : inputs) check(name, input, inputs);
  }

  void option() {
    const Token key = lexer_.expectWord("the option's name");
    lexer_.expect('=', "after the option's name");
    const Arg setting = value();
    forEachLeaf(setting, [&](const Arg& leaf) {
      if (leaf.is<Ref>()) fail(key, "an option cannot hold a tensor");
    });
    graph_.options.push_back({uniqueKeyword(key, graph_.options), setting});
  }

  void outputs() {
    do {
      graph_.outputs.push_back(use(lexer_.expectWord("a value to return")));
    } while (lexer_.accept(','));
    returned_ = true;
  }

  Lexer lexer_;
  Graph graph_;
  std::set<std::string, std::less<>> defined_;
  uint64_t inputsRead_ = 0;
  bool returned_ = false;
};

}  // namespace

Graph parseGraph(std::string_view text) { return Parser(text).parse(); }

}  // namespace tensift
