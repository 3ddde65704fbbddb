#pragma once

#include <functional>

#include "aitch/session.hpp"

namespace aitch {

/// How this process was started.
struct Launch {
  bool is_first = true;  // of its ranks
  std::function<Session(const SessionSettings&)> session = [](const SessionSettings& settings) {
    return Session(settings);
  };
};

/// Runs `work`, and returns the exit code. MPI is started only if a launcher started this process as one of several. An
/// error is given to `report` once, whichever ranks meet it; it returns the code, and prints only if it is told to.
int run_program(const std::function<void(const Launch&)>& work,
                const std::function<int(const Error&, bool print)>& report);

}  // namespace aitch
