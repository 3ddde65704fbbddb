#include "parallel/signals.hpp"

#include <atomic>
#include <csignal>
#include <initializer_list>

namespace aitch {
namespace {

std::atomic<bool> signalled = false;  // MPI's own threads may be the ones to run the handler

}  // namespace

void catch_stop_signal() {
  struct sigaction action = {};
  action.sa_handler = [](int) { signalled = true; };
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGUSR1, SIGUSR2}) sigaction(signal, &action, nullptr);
}

bool take_stop_signal() { return signalled.exchange(false); }

}  // namespace aitch
