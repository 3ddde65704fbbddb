#include <csignal>
#include <cstdio>

#include "aitch/front_end.hpp"
#include "cli/command.hpp"
#include "cli/terminal.hpp"
#include "mpi/program.hpp"

int main(int argc, char** argv) {
  using namespace aitch;
  take_over_process();
  std::signal(SIGPIPE, SIG_IGN);  // a reader that stops early, as head does, must not cost the result
  Terminal terminal;
  const auto work = [&](const Launch& launch) {
    CommandLine line = parse_command_line(argc, argv);
    terminal.configure(line.quiet, std::move(line.flags));
    if (launch.is_first) std::fputs(line.text.c_str(), stdout);
    if (!line.perform) return;
    line.settings.listener = &terminal;
    Session session = launch.session(line.settings);
    line.perform({session, line.output, [&](const std::string& text) {
                    if (launch.is_first) terminal.say(text);
                  }});
  };
  return run_program(work, [&](const Error& error, bool print) {
    if (print) terminal.print(error);
    return error.cause() == Cause::interrupted ? 75 : error.cause() == Cause::machine ? 1 : 2;
  });
}
