#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "parallel/profile.hpp"

namespace aitch {

class Listener;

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
  size_t peak_memory_bytes = 0;  // of the fullest process, up to the end of the phase
};

/// The time of a phase without those inside it, as the mean over the ranks. Time outside all phases has no name.
struct PhaseProfile {
  std::string name;
  TimeSplit seconds;
};

/// Phase timers, progress and warnings. Only what says so is collective.
class Monitor {
 public:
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
    size_t outer_account_;
    std::string outer_;
    double started_;
    uint64_t bytes_before_;
  };

  /// With no listener it is silent.
  explicit Monitor(Communicator& comm, Listener* listener = nullptr);

  [[nodiscard]] Phase phase(std::string_view name) { return {*this, name}; }

  void say(const std::string& line);
  /// Cheap enough for every batch.
  void progress(std::string_view task, double done, double total);
  void note(std::string_view text);
  void tell(const std::string& text);
  void warn(const std::string& text);
  const std::vector<std::string>& warnings() const { return warnings_; }
  const std::vector<std::string>& told() const { return told_; }
  double elapsed_seconds() const { return comm_.seconds() - started_; }

  /// Collective. The phases in the order in which they began.
  std::vector<PhaseReport> report();
  /// Collective. Only a job's own monitor does this, before its first phase; the clock starts again.
  void start_profile();
  /// Collective. These add up to the time since start_profile().
  std::vector<PhaseProfile> profile();

 private:
  struct Record {
    std::string name;
    double seconds = 0;
    uint64_t bytes = 0;
    size_t peak_memory = 0;
  };

  void book_to(size_t account);

  Communicator& comm_;
  Listener* listener_;
  double started_;
  std::string current_;
  std::vector<Record> records_;
  std::optional<Profile> profile_;
  size_t account_ = 0;  // 0 outside all phases, else one more than the current record
  std::vector<std::string> warnings_, told_;
};

}  // namespace aitch
