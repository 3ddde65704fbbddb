#include "runtime/signals.hpp"

#include <atomic>
#include <csignal>

namespace aitch {
namespace {

std::atomic<bool> signalled = false;  // MPI's own threads may be the ones to run the handler

}  // namespace

void catch_stop_signal() {
  struct sigaction action = {};
  action.sa_handler = [](int) { signalled = true; };
  action.sa_flags = SA_RESTART;
  sigaction(SIGUSR1, &action, nullptr);
}

bool take_stop_signal() { return signalled.exchange(false); }

}  // namespace aitch
