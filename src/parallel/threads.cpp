#include "parallel/threads.hpp"

#include <sched.h>

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "aitch/transport.hpp"
#include "core/environment.hpp"
#include "parallel/memory.hpp"

namespace aitch {
namespace {

/// Thrown in a rank that would wait for one that has failed. It is no std::exception, so that nothing mistakes it for
/// a failure of its own.
struct Abandoned {};

/// What the threads of one job share.
class ThreadTeam {
 public:
  explicit ThreadTeam(int size) : posted(size), size_(size) {}

  /// The barrier. One that all have reached never throws, so memory lent between two barriers outlives its readers.
  void wait_for_all() {
    const uint64_t generation = generation_;
    if (++arrived_ == size_) {
      arrived_ = 0;
      return announce([&] { ++generation_; });
    }
    const auto over = [&] { return generation_ != generation || failed_; };
    const auto bedtime = std::chrono::steady_clock::now() + spin_before_sleep;
    while (!over() && std::chrono::steady_clock::now() < bedtime) {
    }
    if (!over()) {
      std::unique_lock lock(mutex_);
      changed_.wait(lock, over);
    }
    if (generation_ == generation) throw Abandoned();
  }

  void fail(std::exception_ptr failure) {
    announce([&] {
      if (!first_failure) first_failure = std::move(failure);
      failed_ = true;
    });
  }

  std::vector<const void*> posted;  // by each rank, for the others to read between two barriers
  std::exception_ptr first_failure;

 private:
  // About what a wake-up costs. To yield would be worse: on a busy machine, that gives away a whole slice of time.
  static constexpr std::chrono::microseconds spin_before_sleep{50};

  template <class Change>
  void announce(Change change) {
    {
      const std::lock_guard lock(mutex_);
      change();
    }
    changed_.notify_all();
  }

  const int size_;
  std::atomic<int> arrived_ = 0;
  std::atomic<uint64_t> generation_ = 0;
  std::atomic<bool> failed_ = false;
  std::mutex mutex_;
  std::condition_variable changed_;
};

class ThreadTransport : public Transport {
 public:
  ThreadTransport(ThreadTeam& team, int rank, int size) : Transport(rank, size), team_(team) {}

  void all_reduce(std::span<int64_t> values, Reduction reduction) override {
    // Each rank reduces one slice, in rank 0's array, and hands it to all.
    const Range slice = batch_at(rank * divide_up(values.size(), size), divide_up(values.size(), size), values.size());
    lend(values, [&](auto of) {
      int64_t* total = of(0).data();
      for (int other = 1; other < size; ++other) {
        const int64_t* theirs = of(other).data();
        for (int64_t i = slice.first; i < slice.end; ++i) {
          total[i] = reduction == Reduction::minimum
                         ? std::min(total[i], theirs[i])
                         : static_cast<int64_t>(static_cast<uint64_t>(total[i]) + static_cast<uint64_t>(theirs[i]));
        }
      }
      for (int other = 1; other < size; ++other) {
        std::copy_n(total + slice.first, slice.size(), of(other).data() + slice.first);
      }
    });
  }

  void broadcast(std::span<std::byte> bytes, int root) override {
    lend(bytes, [&](auto of) {
      if (rank != root) std::copy_n(of(root).data(), bytes.size(), bytes.data());
    });
  }

  void all_gather(std::span<std::byte> all, std::span<const int64_t> cuts) override {
    lend(all, [&](auto of) {
      for (int other = 0; other < size; ++other) {
        const Range part{cuts[other], cuts[other + 1]};
        if (other != rank) std::copy_n(of(other).data() + part.first, part.size(), all.data() + part.first);
      }
    });
  }

  void all_to_all(std::span<const int64_t> sent, std::span<int64_t> received) override {
    lend(sent, [&](auto of) {
      for (int other = 0; other < size; ++other) received[other] = of(other)[rank];
    });
  }

  void transfer(std::span<const std::span<const std::byte>> outgoing, std::span<const std::span<std::byte>> incoming,
                size_t /*round_bytes*/) override {
    lend(outgoing, [&](auto of) {
      for (int other = 0; other < size; ++other) {
        std::copy_n(of(other)[rank].data(), incoming[other].size(), incoming[other].data());
      }
    });
  }

  void swap_messages(std::vector<Message>& messages) override {
    lend(std::span(messages), [&](auto of) {
      for (int other = 0; other < rank; ++other) std::swap(messages[other], of(other)[rank]);
    });
  }

  int ranks_on_node() override { return size; }
  int ranks_in_process() const override { return size; }

 private:
  /// Calls `use(of)`, which must not throw, while `of(r)` gives rank r's span.
  template <class T, class Use>
  void lend(std::span<T> mine, Use use) {
    team_.posted[rank] = &mine;
    team_.wait_for_all();
    use([&](int other) { return *static_cast<const std::span<T>*>(team_.posted[other]); });
    team_.wait_for_all();
  }

  ThreadTeam& team_;
};

/// What a container or a job's control group allows.
int cores_by_quota() {
  return static_cast<int>(
      std::min<int64_t>(control_group_cores("/proc/self/cgroup", "/sys/fs/cgroup").value_or(max_threads), max_threads));
}

/// What SLURM gave this task, or else its job on this node. Not every site binds tasks to their cores.
int cores_by_slurm() {
  for (const char* variable : {"SLURM_CPUS_PER_TASK", "SLURM_CPUS_ON_NODE"}) {
    const int64_t cores = environment_number(variable);
    if (cores > 0) return static_cast<int>(std::min<int64_t>(cores, max_threads));
  }
  return max_threads;
}

}  // namespace

void run_on_threads(int count, const std::function<void(Communicator&)>& work) {
  ThreadTeam team(count);
  const auto run_rank = [&](int rank) {
    try {
      Communicator comm(std::make_shared<ThreadTransport>(team, rank, count));
      work(comm);
    } catch (...) {
      team.fail(std::current_exception());  // an Abandoned is never the first
    }
  };
  {
    std::vector<std::jthread> others;
    try {
      for (int rank = 1; rank < count; ++rank) others.emplace_back(run_rank, rank);
      run_rank(0);
    } catch (const std::exception&) {
      team.fail(std::make_exception_ptr(
          RunError("the system could not start " + std::to_string(count) + " threads; lower `threads`")));
    }
  }
  if (team.first_failure) std::rethrow_exception(team.first_failure);
}

int available_threads() {
  if (const int64_t wished = environment_number("OMP_NUM_THREADS"); wished > 0) {
    return static_cast<int>(std::min<int64_t>(wished, max_threads));
  }
  cpu_set_t allowed;
  const int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                        ? CPU_COUNT(&allowed)
                        : static_cast<int>(std::thread::hardware_concurrency());
  return std::clamp(cores, 1, std::min(cores_by_quota(), cores_by_slurm()));
}

}  // namespace aitch
