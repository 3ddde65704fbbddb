#pragma once

#include <functional>

#include "parallel/communicator.hpp"

namespace aitch {

inline constexpr int max_threads = 1024;

/// Runs `work` as `count` ranks in this process, rank 0 on the calling thread, and waits for all. A rank that throws
/// anything releases the others at their next collective call, and that exception is thrown here, once.
void run_on_threads(int count, const std::function<void(Communicator&)>& work);

/// OMP_NUM_THREADS, or else the cores that this process may use: by its affinity, its container and SLURM.
int available_threads();

}  // namespace aitch
