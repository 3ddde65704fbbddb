#pragma once

#include <stdexcept>
#include <string>

#pragma GCC visibility push(default)

namespace aitch {

enum class Cause {
  input,        // the rows, the files or the settings
  memory,       // a step needs more than the budget, as was found before its work
  machine,      // such as a full disk
  interrupted,  // by a signal or by the listener
};

/// The message is for the user: cause, place and remedy. It names a setting in backquotes, as in "lower `clusters`".
class Error : public std::runtime_error {
 public:
  Error(Cause cause, const std::string& message) : std::runtime_error(message), cause_(cause) {}
  Cause cause() const { return cause_; }

 private:
  Cause cause_;
};

/// All ranks have left the call with this error, so the session can go on. On threads, every error is one.
struct SharedError : Error {
  using Error::Error;
};

/// This rank alone has left the call, and the others are waiting for it. Call MPI_Abort.
struct RankError : Error {
  using Error::Error;
};

}  // namespace aitch

#pragma GCC visibility pop
