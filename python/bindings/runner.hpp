#pragma once

#include <chrono>
#include <functional>

#include "aitch/session.hpp"
#include "casters.hpp"

namespace aitch::python {

/// Runs jobs on threads, or on `ranks` if that is not None. It does so without the GIL, and passes what they have to
/// tell to a Python listener. If the listener or a signal's handler raises, as on Ctrl-C, the job stops and the caller
/// gets that exception.
class Runner : Listener {
 public:
  Runner(nb::object listener, nb::object ranks, SessionSettings settings)
      : ranks(std::move(ranks)), listener_(std::move(listener)), settings_(std::move(settings)) {}

  /// Call with the GIL.
  Result run(const std::function<Result(Session&)>& work);

  const nb::object ranks;

 private:
  std::string spell(const std::string& text) const override;
  void warn(const std::string& text) override;
  void note(std::string_view text, double seconds) override;
  void progress(std::string_view task, double share, double seconds) override;

  bool wants_stop() override;
  /// Takes the GIL, and keeps what `call` raises for run().
  void call_python(const std::function<void()>& call) const;

  nb::object listener_;
  SessionSettings settings_;
  std::string task_;
  double share_ = 0;
  std::chrono::steady_clock::time_point last_poll_;
  mutable std::exception_ptr raised_;
};

}  // namespace aitch::python
