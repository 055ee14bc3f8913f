#include "reports/template.h"

#include <inja/inja.hpp>

#include "support/embedded.h"

namespace tensift {
namespace {

std::string render(std::string_view name, const Json& data, bool escapes) {
  inja::Environment environment;
  // The default, ##, is a heading in Markdown.
  environment.set_line_statement("%%");
  environment.set_html_autoescape(escapes);
  return environment.render(embeddedFiles().at("reports/templates/" + std::string(name)), data);
}

}  // namespace

std::string renderTemplate(std::string_view name, const Json& data) { return render(name, data, false); }

std::string renderMarkup(std::string_view name, const Json& data) {
  // XML takes neither broken UTF-8, which cutting a message can leave, nor most control characters.
  std::string text = render(name, Json::parse(dumpJson(data)), true);
  std::ranges::replace_if(text, [](unsigned char c) { return c < ' ' && c != '\n' && c != '\t'; }, ' ');
  return text;
}

}  // namespace tensift
