#pragma once

#include <functional>

#include "parallel/communicator.hpp"

namespace aitch {

/// If a launcher started this process as one of several, starts MPI, runs `work` on its ranks, and returns the exit
/// code. An error is given to `print` once, whichever ranks meet it. With no such launcher this does nothing, and MPI
/// is never started. Throws InputError if the tasks cannot be joined.
std::optional<ExitCode> run_if_launched(const std::function<void(Communicator&)>& work,
                                        const std::function<void(const Error&)>& print);

}  // namespace aitch
