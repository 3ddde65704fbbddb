#include "runner.hpp"

#include "python_transport.hpp"

namespace aitch::python {
namespace {

// Another Python thread may keep the GIL for 5 ms, and all the job's threads would wait.
constexpr std::chrono::milliseconds time_between_polls{100};

}  // namespace

Result Runner::run(const std::function<Result(Session&)>& work) {
  std::optional<Result> made;
  std::shared_ptr<Transport> transport;
  if (!ranks.is_none()) {
    ranks.attr("share")(nb::none());  // some rank may have failed on its way here
    transport = transport_through(ranks);
  }
  try {
    const nb::gil_scoped_release released;
    settings_.listener = this;
    Session session = transport ? Session(settings_, transport) : Session(settings_);
    made = work(session);
  } catch (const Error& error) {
    if (!raised_) throw Error(error.cause(), spell(error.what()));
  }
  if (raised_) std::rethrow_exception(std::exchange(raised_, nullptr));
  return made.value();
}

void Runner::call_python(const std::function<void()>& call) const {
  if (raised_) return;
  const nb::gil_scoped_acquire held;
  try {
    call();
  } catch (const nb::python_error&) {
    raised_ = std::current_exception();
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

bool Runner::wants_stop() {
  const auto now = std::chrono::steady_clock::now();
  if (now - last_poll_ < time_between_polls) return raised_ != nullptr;
  last_poll_ = now;
  call_python([&] {
    if (PyErr_CheckSignals() != 0) throw nb::python_error();
    if (!task_.empty()) listener_.attr("progress")(task_, share_);
  });
  return raised_ != nullptr;
}

}  // namespace aitch::python
