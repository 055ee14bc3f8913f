#pragma once

#include <string>
#include <string_view>

#include "graph/ir/graph.h"
#include "support/error.h"

namespace tensift {

// A fault at one place of a graph's text. The message reads "LINE:COLUMN: cause".
struct GraphError : InputError {
  GraphError(Position where, std::string reason);
  Position position;
  std::string cause;
};

struct Token {
  enum class Kind { Word, Number, String, Symbol, EndOfLine, EndOfFile };
  Kind kind = Kind::EndOfLine;
  std::string_view text;
  Position position;

  // For messages: "'x'", "the end of the line".
  std::string describe() const;
};

// Splits a graph's text into tokens, dropping blanks and comments.
class Lexer {
 public:
  explicit Lexer(std::string_view text);

  const Token& peek() const { return current_; }
  Token take();
  bool atSymbol(char symbol) const { return current_.kind == Token::Kind::Symbol && current_.text[0] == symbol; }
  bool atLineEnd() const { return current_.kind == Token::Kind::EndOfLine || current_.kind == Token::Kind::EndOfFile; }
  // Takes the symbol if it is next.
  bool accept(char symbol);
  void expect(char symbol, std::string_view purpose);
  Token expectWord(std::string_view what);
  [[noreturn]] void failExpecting(std::string_view what) const;

 private:
  Token scan();
  void skipBlanks();
  size_t lengthOfNumber() const;

  std::string_view rest_;
  Position position_{1, 1};
  Token current_;
};

}  // namespace tensift
