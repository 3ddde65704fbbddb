#include "python_transport.hpp"

#include "aitch/error.hpp"

namespace aitch::python {
namespace {

template <class T>
nb::object view_of(std::span<T> values) {
  static char nothing = 0;
  char* bytes = values.empty() ? &nothing : const_cast<char*>(reinterpret_cast<const char*>(values.data()));
  return nb::steal(PyMemoryView_FromMemory(bytes, static_cast<Py_ssize_t>(values.size_bytes()),
                                           std::is_const_v<T> ? PyBUF_READ : PyBUF_WRITE));
}

template <class T>
nb::list views_of(std::span<const std::span<T>> parts) {
  nb::list views;
  for (const std::span<T> part : parts) views.append(view_of(part));
  return views;
}

/// Takes the GIL. Python's errors become the engine's.
template <class Call>
auto in_python(Call call) {
  const nb::gil_scoped_acquire held;
  try {
    return call();
  } catch (const nb::python_error& error) {
    throw Error(Cause::machine, std::string("a call of mpi4py failed: ") + error.what());
  }
}

class PythonTransport : public Transport {
 public:
  explicit PythonTransport(nb::handle ranks)
      : Transport(nb::cast<int>(ranks.attr("rank")), nb::cast<int>(ranks.attr("size"))), ranks_(ranks) {}

  void all_reduce(std::span<int64_t> values, Reduction reduction) override {
    in_python([&] { ranks_.attr("all_reduce")(view_of(values), reduction == Reduction::minimum); });
  }
  void broadcast(std::span<std::byte> bytes, int root) override {
    in_python([&] { ranks_.attr("broadcast")(view_of(bytes), root); });
  }
  void all_gather(std::span<std::byte> all, std::span<const int64_t> cuts) override {
    in_python([&] { ranks_.attr("all_gather")(view_of(all), view_of(cuts)); });
  }
  void all_to_all(std::span<const int64_t> sent, std::span<int64_t> received) override {
    in_python([&] { ranks_.attr("all_to_all")(view_of(sent), view_of(received)); });
  }
  void transfer(std::span<const std::span<const std::byte>> outgoing, std::span<const std::span<std::byte>> incoming,
                size_t round_bytes) override {
    in_python([&] { ranks_.attr("transfer")(views_of(outgoing), views_of(incoming), round_bytes); });
  }
  int ranks_on_node() override {
    return in_python([&] { return nb::cast<int>(ranks_.attr("ranks_on_node")()); });
  }
  bool all_have_failed() const override {
    return in_python([&] { return nb::cast<bool>(ranks_.attr("all_have_failed")()); });
  }

 private:
  nb::handle ranks_;  // which the Runner owns
};

}  // namespace

std::shared_ptr<Transport> transport_through(nb::handle ranks) { return std::make_shared<PythonTransport>(ranks); }

}  // namespace aitch::python
