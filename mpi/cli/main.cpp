#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "cli/command.hpp"
#include "io/hdf5.hpp"
#include "runtime/native.hpp"
#include "runtime/signals.hpp"
#include "runtime/slurm.hpp"

namespace aitch {
namespace {

std::string join_arguments(int argc, char** argv) {
  std::string line = "aitch";
  for (int i = 1; i < argc; ++i) line.append(" ").append(argv[i]);
  return line;
}

void print(const Error& error) {
  std::fprintf(stderr, "aitch: %s%s\n", error.code() == ExitCode::interrupted ? "" : "error: ", error.what());
}

[[noreturn]] void abort_job(const char* cause, ExitCode code) {
  std::fprintf(stderr, "aitch: error: %s\n", cause);
  MPI_Abort(MPI_COMM_WORLD, static_cast<int>(code));
  std::_Exit(static_cast<int>(code));
}

/// Errors should reach all ranks together. If one did not, this finds out where the others would have hung.
bool all_ranks_failed(MPI_Comm spare) {
  MPI_Request request;
  MPI_Ibarrier(spare, &request);
  int arrived = 0;
  for (const double deadline = MPI_Wtime() + 10; arrived == 0 && MPI_Wtime() < deadline;) {
    MPI_Test(&request, &arrived, MPI_STATUS_IGNORE);
  }
  return arrived != 0;
}

/// Without OpenMPI's daemon, aitch starts ten times faster. Such programs all get the same session folder, and one
/// that ends would remove it under one that starts; so there is none.
void prepare_to_run_alone() {
  setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
  setenv("OMPI_MCA_orte_create_session_dirs", "0", 0);
}

ExitCode run_program(int argc, char** argv, MPI_Comm spare) {
  Communicator comm = Communicator::world();
  try {
    CommonOptions common;
    std::string text;
    Command* command = parse_command_line(argc, argv, common, text);
    if (command == nullptr) {
      if (comm.is_root()) std::fputs(text.c_str(), stdout);
      return ExitCode::done;
    }
    slurm::require_joined_tasks(comm.size());
    Job job(comm, common, join_arguments(argc, argv));
    command->run(job);
    return ExitCode::done;
  } catch (const Error& error) {
    if (!all_ranks_failed(spare)) abort_job(error.what(), error.code());
    if (comm.is_root()) print(error);
    return error.code();
  } catch (const std::bad_alloc&) {
    abort_job("out of memory; use more ranks, or tell aitch its budget with --memory", ExitCode::failed);
  } catch (const std::exception& error) {
    abort_job(error.what(), ExitCode::failed);
  }
}

}  // namespace
}  // namespace aitch

int main(int argc, char** argv) {
  aitch::catch_stop_signal();
  aitch::keep_freed_memory();
  std::signal(SIGPIPE, SIG_IGN);  // a reader that stops early, as head does, must not cost the result
  try {
    if (aitch::slurm::lacks_mpi_plugin()) aitch::slurm::require_joined_tasks(1);
  } catch (const aitch::Error& error) {
    aitch::print(error);
    return static_cast<int>(error.code());
  }
  aitch::hdf5::start();
  if (aitch::slurm::lacks_mpi_plugin()) aitch::prepare_to_run_alone();
  MPI_Init(&argc, &argv);
  MPI_Comm spare;
  MPI_Comm_dup(MPI_COMM_WORLD, &spare);
  const aitch::ExitCode code = aitch::run_program(argc, argv, spare);
  MPI_Finalize();
  return static_cast<int>(code);
}
