#pragma once

#include <stdexcept>
#include <string>
#include <utility>

namespace aitch {

enum class ExitCode { done = 0, failed = 1, bad_input = 2, interrupted = 75 };

/// An expected way for a command to end early. The message is for the user: cause, place and remedy. Messages and
/// warnings name a setting in backquotes, as in "lower `clusters`", and each front end spells it its own way.
class Error : public std::runtime_error {
 public:
  Error(ExitCode code, const std::string& message) : std::runtime_error(message), code_(code) {}
  ExitCode code() const { return code_; }

 private:
  ExitCode code_;
};

/// The options or the input are at fault.
struct InputError : Error {
  explicit InputError(const std::string& message) : Error(ExitCode::bad_input, message) {}
};

/// The machine is at fault, as with a full disk.
struct RunError : Error {
  explicit RunError(const std::string& message) : Error(ExitCode::failed, message) {}
};

/// A stage needs more than the memory budget. All ranks find that alike, before the work.
struct MemoryShortage : InputError {
  using InputError::InputError;
};

/// Whatever is being handled, as an Error. Call it in a catch block.
inline Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {ExitCode::failed,
            "out of memory; use a larger machine or more nodes, or tell aitch its budget with `memory`"};
  } catch (const std::exception& error) {
    return {ExitCode::failed, error.what()};
  } catch (...) {
    return {ExitCode::failed, "an unknown fault"};
  }
}

template <class To, class From>
To checked_cast(From value) {
  if (!std::in_range<To>(value)) throw std::overflow_error("the count " + std::to_string(value) + " is out of range");
  return static_cast<To>(value);
}

}  // namespace aitch
