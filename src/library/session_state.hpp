#pragma once

#include "aitch/session.hpp"
#include "library/arguments.hpp"
#include "store/store.hpp"

namespace aitch {

struct Session::State {
  /// `launched` has this process's rank, or is null for threads.
  State(SessionSettings chosen, std::shared_ptr<Communicator> launched);

  using Work = std::function<void(Store&, size_t thread)>;

  /// Runs `work` as this process's rank, or on all its threads, which it numbers from 0. If their number was not given,
  /// and `may_shrink`, work that lacks the memory for so many starts again on fewer. Throws SharedError or RankError.
  void run(const Arguments& arguments, const Output& output, const Work& work, bool may_shrink = false);

  SessionSettings settings;
  std::shared_ptr<Communicator> ranks;
  size_t threads = 1;
  std::vector<std::string> warnings;

 private:
  void run_rank(Communicator& comm, const Arguments& arguments, const Output& output, const Work& work);
};

}  // namespace aitch
