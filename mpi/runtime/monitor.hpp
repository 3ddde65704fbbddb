#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "runtime/communicator.hpp"

namespace aitch {

/// Seconds by MPI's clock, which a simulated cluster also keeps.
double wall_seconds();
/// The most memory that this process has held.
size_t peak_memory_bytes();

/// One quantity over the ranks.
struct Spread {
  double least = 0, mean = 0, most = 0;
};

/// Collective. For reporting only: the mean depends on the ranks.
Spread spread_over_ranks(Communicator& comm, double value);

struct PhaseReport {
  std::string name;  // nested phases are joined by '/'
  Spread seconds;
  uint64_t bytes_exchanged = 0;  // by all ranks
  size_t peak_memory_bytes = 0;  // of the fullest rank, up to the end of the phase
};

/// Phase timers, progress and warnings. Only the root prints, to standard error. Nothing is collective but report().
class Monitor {
 public:
  enum class Voice { silent, warnings, everything };

  /// Times the scope that it lives in. All ranks enter the same phases; entering one again adds to it.
  class Phase {
   public:
    Phase(Monitor& monitor, std::string_view name);
    Phase(const Phase&) = delete;
    Phase& operator=(const Phase&) = delete;
    ~Phase();

   private:
    Monitor& monitor_;
    size_t record_;
    std::string outer_;
    double started_;
    uint64_t bytes_before_;
  };

  Monitor(Communicator& comm, Voice voice);

  [[nodiscard]] Phase phase(std::string_view name) { return {*this, name}; }

  /// A bar on a terminal; in a log, a timed line now and then. Cheap enough for every batch.
  void progress(std::string_view task, double done, double total);
  void note(std::string_view text);
  void warn(const std::string& text);
  const std::vector<std::string>& warnings() const { return warnings_; }
  double elapsed_seconds() const { return wall_seconds() - started_; }
  /// Clears the bar, before other output.
  void clear_line();

  /// Collective. The phases in the order in which they began.
  std::vector<PhaseReport> report();

 private:
  struct Record {
    std::string name;
    double seconds = 0;
    uint64_t bytes = 0;
    size_t peak_memory = 0;
  };

  Communicator& comm_;
  Voice voice_;
  bool terminal_;
  bool bar_shown_ = false;
  double started_;
  double last_progress_;
  std::string current_;
  std::vector<Record> records_;
  std::vector<std::string> warnings_;
};

}  // namespace aitch
