#include <csignal>
#include <cstdio>

#include "cli/command.hpp"
#include "cli/terminal.hpp"
#include "io/hdf5.hpp"
#include "mpi/program.hpp"
#include "parallel/signals.hpp"

namespace aitch {
namespace {

/// `launched` holds the ranks of an MPI launcher, if there is one.
void run_command_line(int argc, char** argv, Terminal& terminal, Communicator* launched) {
  Invocation invocation = parse_command_line(argc, argv);
  terminal.configure(invocation.quiet, std::move(invocation.flags));
  if (!invocation.perform) {
    if (launched == nullptr || launched->is_root()) std::fputs(invocation.text.c_str(), stdout);
    return;
  }
  const auto perform = [&](Communicator& comm) {
    Job job(comm, invocation.settings, &terminal);
    invocation.perform(job);
  };
  if (launched != nullptr && (launched->size() > 1 || threads_for(invocation.settings) == 1)) return perform(*launched);
  run_locally(invocation.settings, perform);
}

}  // namespace
}  // namespace aitch

int main(int argc, char** argv) {
  using namespace aitch;
  catch_stop_signal();
  keep_freed_memory();
  hdf5::start();
  std::signal(SIGPIPE, SIG_IGN);  // a reader that stops early, as head does, must not cost the result
  Terminal terminal;
  try {
    const std::optional<ExitCode> code =
        run_if_launched([&](Communicator& comm) { run_command_line(argc, argv, terminal, &comm); },
                        [&](const Error& error) { terminal.print(error); });
    if (!code) run_command_line(argc, argv, terminal, nullptr);
    return static_cast<int>(code.value_or(ExitCode::done));
  } catch (...) {
    const Error error = current_error();
    terminal.print(error);
    return static_cast<int>(error.code());
  }
}
