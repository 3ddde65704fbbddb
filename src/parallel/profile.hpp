#pragma once

#include <vector>

#include "parallel/communicator.hpp"

namespace aitch {

/// Where a rank's seconds went.
struct TimeSplit {
  double own_work = 0;
  double repeated_work = 0;  // that every rank does alike
  double messages = 0;       // in a collective call, once the last rank has come
  double waiting = 0;        // in a collective call, until then
  int64_t calls = 0;         // collective ones
};

/// Books every second of a rank to one account and one kind, for as long as it lives. It adds no barrier to the calls
/// that it times: each rank notes when it entered them, and the notes are compared every few thousand calls.
class Profile {
 public:
  /// Collective.
  explicit Profile(Communicator& comm);
  Profile(const Profile&) = delete;
  Profile& operator=(const Profile&) = delete;
  ~Profile();

  /// All ranks use the same accounts. The first is 0.
  void book_to(size_t account);
  /// Collective. This rank's accounts up to now.
  const std::vector<TimeSplit>& accounts();

  // For Communicator, around each primitive. The second is collective.
  void enter_call();
  void leave_call();

 private:
  friend class WorkScope;
  struct Call {
    double entered, left;
    size_t account;
  };

  void book_work();
  void settle_calls();

  Communicator& comm_;
  Profile* outer_;
  std::vector<TimeSplit> accounts_{1};
  size_t account_ = 0;
  bool repeated_ = false;
  std::vector<Call> calls_;
  double settled_at_ = 0;  // a moment that all ranks shared
  double booked_until_ = 0;
};

enum class Work { own, repeated };

/// Tells the profile, if there is one, what kind of work its scope holds. Work is a rank's own unless a scope says
/// otherwise, and the innermost scope counts.
class WorkScope {
 public:
  WorkScope(const Communicator& comm, Work work);
  WorkScope(const WorkScope&) = delete;
  WorkScope& operator=(const WorkScope&) = delete;
  ~WorkScope();

 private:
  Profile* changed_ = nullptr;
};

}  // namespace aitch
