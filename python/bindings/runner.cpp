#include "runner.hpp"

#include "core/stop_check.hpp"

namespace aitch::python {
namespace {

// Another Python thread may keep the GIL for 5 ms, and all the job's threads would wait.
constexpr std::chrono::milliseconds time_between_polls{100};

}  // namespace

void Runner::run(const std::function<void(Job&)>& work) {
  try {
    const nb::gil_scoped_release released;
    run_locally(settings_, [&](Communicator& comm) {
      const StopCheck check([&] {
        if (comm.is_root()) poll_python();
        if (stopping_) throw Error(ExitCode::interrupted, "stopped from Python");
      });
      Job job(comm, settings_, this);
      work(job);
    });
  } catch (const MemoryShortage& error) {
    if (!raised_) throw MemoryShortage(spell(error.what()));
  } catch (const Error& error) {
    if (!raised_) throw Error(error.code(), spell(error.what()));
  }
  stopping_ = false;
  if (raised_) std::rethrow_exception(std::exchange(raised_, nullptr));
}

void Runner::call_python(const std::function<void()>& call) const {
  if (raised_) return;
  const nb::gil_scoped_acquire held;
  try {
    call();
  } catch (const nb::python_error&) {
    raised_ = std::current_exception();
    stopping_ = true;
  }
}

std::string Runner::spell(const std::string& text) const {
  std::string spelt = text;
  call_python([&] { spelt = nb::cast<std::string>(listener_.attr("spell")(text)); });
  return spelt;
}

void Runner::warn(const std::string& text) {
  call_python([&] { listener_.attr("warn")(text); });
}

void Runner::note(std::string_view text, double /*seconds*/) {
  call_python([&] { listener_.attr("note")(spell(std::string(text))); });
}

void Runner::progress(std::string_view task, double share, double /*seconds*/) {
  task_ = task;
  share_ = share;
}

void Runner::poll_python() {
  const auto now = std::chrono::steady_clock::now();
  if (now - last_poll_ < time_between_polls) return;
  last_poll_ = now;
  call_python([&] {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    if (!task_.empty()) listener_.attr("progress")(task_, share_);
  });
}

}  // namespace aitch::python
