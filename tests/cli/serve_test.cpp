#include <fmt/format.h>

#include "store/store.h"
#include "tests/helpers.h"

namespace tensift {
namespace {

class Serve : public InFolder {
 protected:
  Serve() { Store(Workdir(path("tensift-out"))).put(bug); }

  // Each request is a first line and a host. Gives the answers, one after the other.
  std::string answersTo(const std::vector<std::pair<std::string, std::string>>& requests) const {
    std::string script =
        ": >url; tensift serve --port 0 >url & until grep -q http url; do kill -0 $! || exit; sleep 0.1; done\n"
        "port=$(grep -oP '127.0.0.1:\\K\\d+' url); exec 5<>/dev/tcp/127.0.0.1/$port\n";
    for (const auto& [line, host] : requests) {
      script += fmt::format(
          "exec 4<>/dev/tcp/127.0.0.1/$port; printf '%s\\r\\n' '{} HTTP/1.1' 'Host: {}' '' >&4; cat <&4\n", line, host);
    }
    const Finished served = shell(script + "kill $!; wait $!");
    EXPECT_EQ(served.status, 0) << served.err;
    return served.out;
  }

  Case bug = finishedCase("a", {.program = graphOf("input x f32[2]\ny = sin(x)\nreturn y"),
                                .outcome = failedWith(Verdict::Crash, {.type = "Error", .message = "</script><b>&"})});
};

TEST_F(Serve, GivesThePagesThatReportWritesWhileAClientIsSilent) {
  tensift("report --html pages");
  const std::string page = "bugs/" + bug.id + "/index.html";
  const std::string answers = answersTo({{"GET /", "localhost:1"}, {"GET /" + page + "?a", "127.0.0.1"}});
  EXPECT_THAT(answers, HasSubstr(readFile(path("pages/index.html"))));
  EXPECT_THAT(answers, HasSubstr(readFile(path("pages/" + page))));
  EXPECT_THAT(answers, HasSubstr("&lt;/script&gt;&lt;b&gt;&amp;"));
  EXPECT_THAT(answers, Not(HasSubstr("</script><b>")));
}

TEST_F(Serve, GivesNothingElse) {
  for (const auto& [line, host, status] : {std::tuple("GET /tensift.db", "localhost", "404"),
                                           {"GET /bugs/00000000/../../tensift.db", "localhost", "404"},
                                           {"GET /bugs/00000000/", "localhost", "404"},
                                           {"POST /", "localhost", "405"},
                                           {"GET /", "example.org", "403"},
                                           {"what is this", "localhost", "400"}}) {
    EXPECT_THAT(answersTo({{line, host}}), testing::StartsWith(fmt::format("HTTP/1.1 {}", status))) << line;
  }
}

}  // namespace
}  // namespace tensift
