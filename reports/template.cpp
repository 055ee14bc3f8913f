#include "reports/template.h"

#include <inja/inja.hpp>

#include "support/embedded.h"

namespace tensift {

std::string renderTemplate(std::string_view name, const Json& data) {
  inja::Environment environment;
  // The default, ##, is a heading in Markdown.
  environment.set_line_statement("%%");
  return environment.render(embeddedFiles().at("reports/templates/" + std::string(name)), data);
}

}  // namespace tensift
