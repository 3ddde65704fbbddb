#pragma once

#include <stdexcept>
#include <string>
#include <utility>
#include "aitch/error.hpp"

namespace aitch {

/// The options or the input are at fault.
struct InputError : Error {
  explicit InputError(const std::string& message) : Error(Cause::input, message) {}
};

/// The machine is at fault, as with a full disk.
struct RunError : Error {
  explicit RunError(const std::string& message) : Error(Cause::machine, message) {}
};

/// A stage needs more than the memory budget. All ranks find that alike, before the work.
struct MemoryShortage : Error {
  explicit MemoryShortage(const std::string& message) : Error(Cause::memory, message) {}
};

/// Whatever is being handled, as an Error. Call it in a catch block.
inline Error current_error() {
  try {
    throw;
  } catch (const Error& error) {
    return error;
  } catch (const std::bad_alloc&) {
    return {Cause::machine,
            "out of memory; use a larger machine or more nodes, or tell aitch its budget with `memory`"};
  } catch (const std::exception& error) {
    return {Cause::machine, error.what()};
  } catch (...) {
    return {Cause::machine, "an unknown fault"};
  }
}

template <class To, class From>
To checked_cast(From value) {
  if (!std::in_range<To>(value)) throw std::overflow_error("the count " + std::to_string(value) + " is out of range");
  return static_cast<To>(value);
}

}  // namespace aitch
