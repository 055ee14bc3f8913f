#include "reports/template.h"

#include <inja/inja.hpp>

#include "support/embedded.h"
#include "support/text.h"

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
  // XML takes no broken UTF-8, which cutting a message can leave.
  return plainText(render(name, Json::parse(dumpJson(data)), true));
}

}  // namespace tensift
