#include "parallel/signals.hpp"

#include <atomic>
#include <csignal>
#include <initializer_list>

namespace aitch {
namespace {

std::atomic<bool> signalled = false;  // MPI's own threads may be the ones to run the handler
std::atomic<int> last_signal = 0;

}  // namespace

void catch_stop_signal() {
  struct sigaction action = {};
  action.sa_handler = [](int signal) {
    last_signal = signal;
    signalled = true;
  };
  action.sa_flags = SA_RESTART;
  for (const int signal : {SIGUSR1, SIGUSR2}) sigaction(signal, &action, nullptr);
}

bool take_stop_signal() { return signalled.exchange(false); }

int last_stop_signal() { return last_signal; }

}  // namespace aitch
