#include <fmt/ranges.h>

#include <algorithm>
#include <boost/unordered/unordered_flat_set.hpp>
#include <ranges>
#include <set>
#include <utility>

#include "graph/ir/function_rules.h"
#include "graph/ir/inert.h"
#include "graph/ir/input_rules.h"
#include "graph/ir/settings.h"
#include "graph/text/size_reader.h"
#include "graph/text/text.h"
#include "graph/text/value_reader.h"
#include "support/text.h"

namespace tensift {
namespace {

using Kind = Token::Kind;

constexpr size_t kUsualArguments = 4;
constexpr size_t kMaxNames = 100'000;
// Of functions, options and calls, each of which is looked for among the others.
constexpr size_t kMaxOfAKind = 1000;

class Parser {
 public:
  Parser(std::string_view text, bool mustBeInert) : lexer_(text), mustBeInert_(mustBeInert) {}

  Graph parse() {
    header();
    while (skipToStatement()) {
      const Token first = lexer_.peek();
      statement();
      endOfLine();
      if (std::max({graph_.functions.size(), graph_.options.size(), graph_.furtherCalls.size()}) > kMaxOfAKind)
        failAt(first, "a graph has at most {} {}s", kMaxOfAKind, first.text);
    }
    if (!returned_) failAt(lexer_.peek(), "the graph has no 'return' line");
    return std::move(graph_);
  }

 private:
  void endOfLine() const {
    if (!lexer_.atLineEnd()) lexer_.failExpecting("the end of the line");
  }

  bool skipToStatement() {
    while (lexer_.peek().kind == Kind::EndOfLine) lexer_.take();
    return lexer_.peek().kind != Kind::EndOfFile;
  }

  bool atResults() const { return lexer_.atSymbol('=') || lexer_.atSymbol(','); }

  void header() {
    skipToStatement();
    if (lexer_.peek().text != "tensift-graph") lexer_.failExpecting("the header 'tensift-graph 1'");
    lexer_.take();
    const Token at = lexer_.peek();
    const int64_t version = readInteger(lexer_, "the format's version");
    if (version < 1 || version > kGraphFormatVersion) {
      failAt(at, "format version {} is unknown to this release, which reads version {}", version, kGraphFormatVersion);
    }
    endOfLine();
  }

  void statement() {
    const Token first = lexer_.expectWord("a statement");
    const bool isNode = atResults();
    const bool followsReturn = !isNode && (first.text == "backward" || first.text == "call");
    const bool isCallInput = !isNode && first.text == "input" && !graph_.furtherCalls.empty();
    if (returned_ && !followsReturn && !isCallInput) failAt(first, "only 'backward' and 'call' may follow 'return'");
    if (!returned_ && followsReturn) failAt(first, "{} belongs after 'return'", first.describe());

    if (isNode) return graph_.nodes.push_back(node(first));
    if (first.text == "input") return isCallInput ? callInput() : input();
    if (first.text == "option") return option();
    if (first.text == "with") return context();
    if (first.text == "function") return function();
    if (first.text == "return") {
      graph_.outputs = outputs();
      returned_ = true;
      for (const Input& input : graph_.inputs) {
        if (!input.isNumber || std::ranges::count(graph_.outputs, input.name) == 0) continue;
        failAt(first, "'{}' is a number, and only tensors are returned", input.name);
      }
    } else if (first.text == "backward") {
      backward();
    } else if (first.text == "call") {
      graph_.furtherCalls.emplace_back();
    } else {
      failAt(first, "{} starts no statement (an operator is written 'name = operator(...)'){}", first.describe(),
             suggestion(first.text, {"input", "option", "with", "function", "return", "backward", "call"}));
    }
  }

  void checkIsFreeName(const Token& name) const {
    if (name.text.find_first_of(".-") != std::string_view::npos || fixedConstant(name.text)) {
      failAt(name, "{} cannot name a value", name.describe());
    }
    if (defined_.contains(name.text) || graph_.findFunction(name.text) != nullptr) {
      failAt(name, "{} is already defined", name.describe());
    }
  }

  std::string define(const Token& name) {
    checkIsFreeName(name);
    if (++names_ > kMaxNames) failAt(name, "a graph names at most {} values", kMaxNames);
    defined_.insert(name.text);
    return std::string(name.text);
  }

  std::string use(const Token& name) const {
    if (!defined_.contains(name.text)) {
      std::vector<std::string> known(defined_.begin(), defined_.end());
      std::ranges::sort(known);
      failAt(name, "{} is not defined{}", name.describe(), suggestion(name.text, known));
    }
    return std::string(name.text);
  }

  Ref tensorNamed(const Token& word) const {
    const auto input = std::ranges::find(graph_.inputs, word.text, &Input::name);
    if (input != graph_.inputs.end() && input->isNumber) failAt(word, "{} is a number already", word.describe());
    return {use(word)};
  }

  Arg value() {
    return readValue(lexer_, [&](const Token& word) -> Arg {
      if (startsReadNumber(word, lexer_))
        return {readNumber(word, lexer_, std::bind_front(&Parser::tensorNamed, this))};
      if (graph_.findFunction(word.text) != nullptr) return {Symbol{std::string(word.text)}};
      if (defined_.contains(word.text)) return {Ref{std::string(word.text)}};
      if (const auto constant = torchConstant(word.text)) return *constant;
      return {Ref{use(word)}};
    });
  }

  Node node(const Token& first) {
    std::vector<Token> results{first};
    while (lexer_.accept(',')) results.push_back(lexer_.expectWord("the name of a result"));
    lexer_.expect('=', "after the results");
    Token op = lexer_.expectWord("an operator");
    for (const std::string_view prefix : {"torch.ops.", "aten."}) {
      if (op.text.starts_with(prefix)) op.text.remove_prefix(prefix.size());
    }
    Node node{{}, std::string(op.text), {}, op.position};
    lexer_.expect('(', "after the operator");
    node.args.reserve(kUsualArguments);
    readSequence(lexer_, ')', [&] { argument(node); });
    for (const Token& result : results) node.results.push_back(define(result));
    if (const std::string fault = findCallFault(node, graph_); !fault.empty()) failAt(op, "{}", fault);
    if (const std::string harm = harmIn(node); mustBeInert_ && !harm.empty()) failAt(op, "{}", harm);
    return node;
  }

  void argument(Node& node) {
    const Token first = lexer_.peek();
    if (Lexer ahead = lexer_; ahead.take().kind == Kind::Word && ahead.accept('=')) {
      lexer_ = ahead;
      node.args.push_back({uniqueKeyword(first, node.args), value()});
    } else if (!node.args.empty() && !node.args.back().keyword.empty()) {
      failAt(first, "a positional argument cannot follow a keyword argument");
    } else {
      node.args.push_back({"", value()});
    }
  }

  static std::string uniqueKeyword(const Token& keyword, const std::vector<NamedArg>& earlier) {
    if (std::ranges::count(earlier, keyword.text, &NamedArg::keyword) > 0) {
      failAt(keyword, "{} is given twice", keyword.describe());
    }
    return std::string(keyword.text);
  }

  void function() {
    const Token name = lexer_.expectWord("the function's name");
    checkIsFreeName(name);
    // It sees its parameters and nothing else.
    auto outside = std::exchange(defined_, {});
    Function function{std::string(name.text), {}};
    lexer_.expect('(', "after the function's name");
    readSequence(lexer_, ')', [&] { function.parameters.push_back(define(lexer_.expectWord("a parameter"))); });
    if (lexer_.peek().text == "out_variant") {
      lexer_.take();
      function.hasOutVariant = true;
    }
    while (function.outputs.empty()) {
      endOfLine();
      skipToStatement();
      const Token first = lexer_.expectWord("an operator or the function's 'return'");
      if (atResults()) {
        function.nodes.push_back(node(first));
      } else if (first.text == "return") {
        function.outputs = outputs();
      } else {
        failAt(first, "{} cannot stand in a function, which ends with its own 'return'", first.describe());
      }
    }
    const std::string fault = findFunctionFault(function);
    if (!fault.empty()) failAt(name, "function '{}': {}", function.name, fault);
    defined_ = std::move(outside);
    graph_.functions.push_back(std::move(function));
  }

  void attribute(Input& input, const Token& key) {
    if (const auto* flag = std::ranges::find(kInputFlags, key.text, &InputFlag::name); flag != kInputFlags.end()) {
      input.*flag->isSet = true;
      return;
    }
    static constexpr std::array kKeys{"seed", "range", "special", "values", "strides", "offset", "shares", "dynamic"};
    if (std::ranges::count(kKeys, key.text) == 0) {
      std::vector<std::string> known(kKeys.begin(), kKeys.end());
      for (const InputFlag& flag : kInputFlags) known.emplace_back(flag.name);
      failAt(key, "an input has no attribute {} (there are {}){}", key.describe(), fmt::join(known, ", "),
             suggestion(key.text, known));
    }
    if (!lexer_.accept('=')) lexer_.failExpecting(fmt::format("'=' after {}", key.describe()));
    if (key.text == "seed") input.seed = readInteger(lexer_, "a whole number");
    if (key.text == "values") input.values = readCells(lexer_, input.type.dtype);
    if (key.text == "special") input.specials = readCells(lexer_, input.type.dtype);
    if (key.text == "strides") input.strides = readIntegers(lexer_, "strides");
    if (key.text == "offset") input.offset = readInteger(lexer_, "a whole number");
    if (key.text == "shares") input.shares = lexer_.expectWord("the name of an input").text;
    if (key.text == "dynamic") input.dynamicDims = readIntegers(lexer_, "dimensions");
    if (key.text == "range") {
      const auto bounds = readCells(lexer_, DType::F64);
      if (bounds.size() != 2) failAt(key, "a range is [low, high]");
      input.range = {asReal(bounds[0]), asReal(bounds[1])};
    }
  }

  Input inputDescription(const Token& name) {
    if (lexer_.accept('=')) {
      const Token at = lexer_.peek();
      const Arg number = value();
      if (!number.is<double>() && !number.is<int64_t>() && !number.is<bool>()) {
        failAt(at, "expected a number, true or false, found {}", at.describe());
      }
      return numberInput(std::string(name.text), number);
    }
    const Token type = lexer_.expectWord("a type such as f32[2,3]");
    const auto dtype = parseDType(type.text);
    if (!dtype) {
      failAt(type, "{} is not a dtype (there are {})", type.describe(),
             fmt::join(allDTypes() | std::views::transform(&DTypeInfo::name), ", "));
    }
    // Inputs without a seed must not all hold the same numbers.
    Input input{std::string(name.text), {*dtype, readIntegers(lexer_, "shape")}, ++inputsRead_};
    std::set<std::string_view> given;
    while (!lexer_.atLineEnd()) {
      const Token key = lexer_.expectWord("an attribute such as seed=1");
      if (!given.insert(key.text).second) failAt(key, "{} is given twice", key.describe());
      attribute(input, key);
    }
    return input;
  }

  static void check(const Token& at, const Input& input, const std::vector<Input>& callInputs) {
    const std::string fault = findInputFault(input, callInputs);
    if (!fault.empty()) failAt(at, "input '{}': {}", input.name, fault);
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
    const auto first = std::ranges::find(graph_.inputs, name.text, &Input::name);
    if (first == graph_.inputs.end()) failAt(name, "{} is not an input of the graph", name.describe());
    if (std::ranges::count(call, name.text, &Input::name) > 0) failAt(name, "{} is given twice", name.describe());
    if (call.emplace_back(inputDescription(name)).isNumber != first->isNumber) {
      failAt(name, "{} is a {} in the first call", name.describe(), first->isNumber ? "number" : "tensor");
    }
    const std::vector<Input> inputs = graph_.inputsOfCall(graph_.furtherCalls.size());
    for (const Input& input : inputs) {
      if (input.name == name.text || input.shares == name.text) check(name, input, inputs);
    }
  }

  void option() {
    const Token key = lexer_.expectWord("the option's name");
    lexer_.expect('=', "after the option's name");
    const Arg setting = value();
    forEachLeaf(setting, [&](const Arg& leaf) {
      if (leaf.is<Ref>() || leaf.is<ReadNumber>() || leaf.is<Symbol>())
        failAt(key, "an option cannot hold a tensor, a function or a layout");
    });
    graph_.options.push_back({uniqueKeyword(key, graph_.options), setting});
    if (const std::string harm = harmIn(graph_.options.back()); mustBeInert_ && !harm.empty()) failAt(key, "{}", harm);
  }

  void backward() {
    graph_.backward = true;
    while (!lexer_.atLineEnd()) {
      const Token name = lexer_.expectWord("an output, with '=' and its cotangent");
      if (std::ranges::count(graph_.outputs, name.text) == 0) failAt(name, "{} is not an output", name.describe());
      const auto [entry, isNew] = graph_.cotangents.try_emplace(std::string(name.text));
      if (!isNew) failAt(name, "{} is given twice", name.describe());
      lexer_.expect('=', "and a cotangent after the output");
      std::ranges::transform(readCells(lexer_, DType::F64), std::back_inserter(entry->second), asReal);
      if (entry->second.empty()) failAt(name, "the cotangent of {} has no values", name.describe());
      lexer_.accept(',');
    }
  }

  void context() {
    const Token name = lexer_.expectWord(kContextSpellings);
    const std::string_view value = lexer_.accept('=') ? lexer_.expectWord("a value after '='").text : "";
    for (const Setting& setting : allSettings()) {
      const bool wasSet = setting.isSet(graph_);
      if (!setting.isContext() || !setting.read(name.text, value, graph_)) continue;
      if (wasSet) failAt(name, "{} is given twice", setting.name);
      return;
    }
    failAt(name, "expected {} after 'with'", kContextSpellings);
  }

  std::vector<std::string> outputs() {
    std::vector<std::string> names;
    do {
      names.push_back(use(lexer_.expectWord("a value to return")));
    } while (lexer_.accept(','));
    return names;
  }

  Lexer lexer_;
  bool mustBeInert_;
  Graph graph_;
  boost::unordered_flat_set<std::string_view> defined_;
  size_t names_ = 0;
  uint64_t inputsRead_ = 0;
  bool returned_ = false;
};

}  // namespace

Graph parseGraph(std::string_view text) { return Parser(text, true).parse(); }

Graph parseStoredGraph(std::string_view text) { return Parser(text, false).parse(); }

}  // namespace tensift
