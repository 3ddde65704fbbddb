#include <fmt/core.h>
#include <atomic>

#include "aitch/transport.hpp"
#include "core/settings.hpp"
#include "core/stop_check.hpp"
#include "kernels/instruction_set.hpp"
#include "library/session_state.hpp"
#include "parallel/memory.hpp"
#include "parallel/threads.hpp"

namespace aitch {

namespace {

constexpr size_t least_thread_bytes = size_t{32} << 20;   // for its batches, and its copy of a sample
constexpr size_t usual_thread_bytes = size_t{256} << 20;  // with less, a thread is not started unasked

size_t process_budget(const SessionSettings& settings, int processes_on_node) {
  return settings.memory > 0 ? settings.memory : process_memory_limit(processes_on_node);
}

/// Those asked for, or else all allowed cores, as far as the memory goes round.
size_t threads_for(const SessionSettings& settings) {
  const size_t budget = process_budget(settings, 1), needed = settings.threads * least_thread_bytes;
  if (settings.threads == 0) return std::clamp<size_t>(budget / usual_thread_bytes, 1, available_threads());
  if (settings.threads == 1 || budget >= needed) return settings.threads;
  throw InputError(fmt::format("{} threads need at least {}, and the budget is {}; raise `memory`, or lower `threads`",
                               settings.threads, format_size(static_cast<double>(needed)),
                               format_size(static_cast<double>(budget))));
}

/// Collective. Ranks repeat some work, and branch on its outcome; so on mixed nodes all must round as the oldest does.
void share_instruction_set(Communicator& comm) {
  int64_t mine = 0;
  comm.agree([&] { mine = kernels::usable_instruction_sets(); });
  for (const int64_t theirs : comm.concatenate(std::vector{mine})) mine &= theirs;
  kernels::use_instruction_sets(mine);
  comm.barrier();
}

}  // namespace

Session::State::State(SessionSettings chosen, std::shared_ptr<Communicator> launched)
    : settings(std::move(chosen)), ranks(std::move(launched)) {
  require_between("seed", settings.seed, 0, 9e18);
  if (settings.threads != 0) require_between("threads", settings.threads, 1, max_threads);
  if (!ranks) threads = threads_for(settings);
}

void Session::State::run_rank(Communicator& comm, const Arguments& arguments, const Output& output, const Work& work) {
  arguments.require_agreement(comm);
  Arguments("", fmt::format("the seed {} and rounds of {} bytes", settings.seed, settings.round_size))
      .require_agreement(comm);
  require_between("checkpoint_every", output.checkpoint_every, 0, 1e9);
  if (settings.round_size > 0) comm.set_round_bytes(settings.round_size);
  const int local = comm.ranks_in_process();
  const size_t budget = comm.min(static_cast<int64_t>(process_budget(settings, comm.ranks_on_node() / local) / local));
  share_instruction_set(comm);

  Monitor monitor(comm, settings.listener);
  CheckpointStore checkpoints(comm, monitor, output.checkpoint_every);
  const Context context{comm, monitor, checkpoints, static_cast<uint64_t>(settings.seed), budget};
  Invocation invocation{settings.command, arguments.files()};
  invocation.inputs.insert(invocation.inputs.end(), output.spare.begin(), output.spare.end());
  Store store(context, checkpoints, output, std::move(invocation));
  monitor.start_profile();
  if (ranks && settings.threads > 1) {
    monitor.warn("`threads` is ignored, since under an MPI launcher each rank uses one core; start more ranks");
  }
  const size_t thread = ranks ? 0 : comm.rank();
  work(store, thread);
  if (thread == 0) warnings = monitor.warnings();
}

void Session::State::run(const Arguments& arguments, const Output& output, const Work& work, bool may_shrink) {
  std::atomic<bool> stopping = false;
  const auto on_thread = [&](Communicator& comm) {
    const StopCheck check([&] {
      if (comm.is_root() && settings.listener != nullptr && settings.listener->wants_stop()) stopping = true;
      if (stopping) throw Error(Cause::interrupted, "stopped by the caller");
    });
    run_rank(comm, arguments, output, work);
  };
  for (size_t count = threads;; count /= 2) {
    try {
      return ranks ? run_rank(*ranks, arguments, output, work) : run_on_threads(static_cast<int>(count), on_thread);
    } catch (...) {
      const Error error = current_error();
      if (error.cause() == Cause::memory && may_shrink && settings.threads == 0 && count > 1) continue;
      const std::string message = settings.listener != nullptr ? settings.listener->spell(error.what()) : error.what();
      if (ranks && !ranks->transport().all_have_failed()) throw RankError(error.cause(), message);
      throw SharedError(error.cause(), message);
    }
  }
}

}  // namespace aitch
