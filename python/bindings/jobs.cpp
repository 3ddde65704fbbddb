
#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>
#include <filesystem>
#include "bindings.hpp"
#include "runner.hpp"

namespace aitch::python {
namespace {

using Text = const std::string&;
using Count = std::optional<int64_t>;

using Rows = const Histograms&;
using Metric = const MetricSettings&;

void bind_settings(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<MetricSettings>(module, "Metric")
      .def(nb::init<std::string, std::optional<Result>>(), "name"_a = "", "model"_a = nb::none());
  nb::class_<SearchSettings>(module, "Search").def(nb::init<size_t, double>(), "k"_a, "recall"_a);
  nb::class_<AtlasSettings>(module, "AtlasSettings")
      .def(nb::init<>())
      .def_rw("clusters", &AtlasSettings::clusters, nb::for_setter(nb::arg().none()))
      .def_rw("resolution", &AtlasSettings::resolution)
      .def_rw("min_total", &AtlasSettings::min_total, nb::for_setter(nb::arg().none()))
      .def_rw("show", &AtlasSettings::show)
      .def_rw("search", &AtlasSettings::search)
      .def_rw("metric", &AtlasSettings::metric)
      .def_rw("batch_key", &AtlasSettings::batch_key)
      .def_rw("excerpts", &AtlasSettings::excerpts)
      .def_rw("show_bins", &AtlasSettings::show_bins)
      .def_rw("vectors", &AtlasSettings::vectors);
  nb::class_<ContrastSettings>(module, "ContrastSettings")
      .def(nb::init<>())
      .def_rw("by", &ContrastSettings::by)
      .def_rw("levels", &ContrastSettings::levels)
      .def_rw("unit", &ContrastSettings::unit)
      .def_rw("within", &ContrastSettings::within)
      .def_rw("adjust", &ContrastSettings::adjust)
      .def_rw("groups", &ContrastSettings::groups)
      .def_rw("atlas", &ContrastSettings::atlas, nb::for_setter(nb::arg().none()))
      .def_rw("permutations", &ContrastSettings::permutations)
      .def_rw("fdr", &ContrastSettings::fdr)
      .def_rw("min_total", &ContrastSettings::min_total, nb::for_setter(nb::arg().none()))
      .def_rw("metric", &ContrastSettings::metric);
  nb::class_<ReadSettings>(module, "Reading")
      .def(nb::init<>())
      .def_rw("dataset", &ReadSettings::dataset)
      .def_rw("transpose", &ReadSettings::transpose)
      .def_rw("labels", &ReadSettings::labels)
      .def_rw("labels_file", &ReadSettings::labels_file)
      .def_rw("bin_names", &ReadSettings::bin_names)
      .def_rw("header", &ReadSettings::header)
      .def_rw("skip_columns", &ReadSettings::skip_columns)
      .def_rw("keep_bins", &ReadSettings::keep_bins)
      .def_rw("drop_bins", &ReadSettings::drop_bins)
      .def_rw("where", &ReadSettings::where)
      .def_rw("metadata", &ReadSettings::metadata)
      .def_rw("samples", &ReadSettings::samples)
      .def_rw("collapse", &ReadSettings::collapse)
      .def_rw("text", &ReadSettings::text)
      .def_rw("rows", &ReadSettings::rows)
      .def_rw("as_is", &ReadSettings::as_is)
      .def_rw("as_counts", &ReadSettings::as_counts);
}

}  // namespace

// A method for each call that the package uses. All their results are in memory.
void bind_jobs(nb::module_& module) {
  bind_settings(module);
  nb::class_<Runner>(module, "Runner")
      .def(
          "__init__",
          [](Runner* runner, nb::object listener, Text caller, int64_t seed, int threads, nb::object ranks) {
            new (runner)
                Runner(std::move(listener), std::move(ranks), {.seed = seed, .threads = threads, .command = {caller}});
          },
          nb::arg(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none())
      .def_ro("ranks", &Runner::ranks)
      .def("atlas",
           [](Runner& runner, Rows rows, const AtlasSettings& settings) {
             return runner.run([&](Session& session) { return session.atlas(rows, settings); });
           })
      .def("contrast",
           [](Runner& runner, Rows rows, const ContrastSettings& settings) {
             return runner.run([&](Session& session) { return session.contrast(rows, settings); });
           })
      .def("learn",
           [](Runner& runner, Rows rows, Text method) {
             return runner.run([&](Session& session) { return session.learn(rows, {method}); });
           })
      .def("transform",
           [](Runner& runner, Rows rows, Metric metric) {
             return runner.run([&](Session& session) { return session.transform(rows, metric); });
           })
      .def("index",
           [](Runner& runner, Rows rows, Metric metric, const SearchSettings& search) {
             return runner.run([&](Session& session) { return session.saved_index(rows, metric, search); });
           })
      .def(
          "query",
          [](Runner& runner, const Result& saved, Rows rows, Count k, Text batch_key) {
            return runner.run([&](Session& session) {
              return session.query(SavedIndex(saved), rows, {.k = k, .batch_key = batch_key});
            });
          },
          nb::arg(), nb::arg(), nb::arg().none(), nb::arg() = "")
      .def("knn",
           [](Runner& runner, Rows rows, Metric metric, const SearchSettings& search) {
             return runner.run([&](Session& session) { return session.knn(rows, {metric, search}); });
           })
      .def("cluster",
           [](Runner& runner, Rows rows, Metric metric, size_t clusters, size_t restarts) {
             return runner.run([&](Session& session) {
               return session.medoids(rows, metric, {.clusters = clusters, .restarts = restarts});
             });
           })
      .def("assign",
           [](Runner& runner, const Result& medoids, Rows rows) {
             return runner.run([&](Session& session) { return session.assign(Medoids(medoids), rows); });
           })
      .def("convert", [](Runner& runner,
                         Rows rows) { return runner.run([&](Session& session) { return session.convert(rows); }); })
      .def("open",
           [](Runner& runner, Text path) {
             return runner.run([&](Session& session) {
               const auto opened = session.open<Result>(path);
               return (std::filesystem::is_directory(path) ? Atlas(opened) : opened).in_memory();
             });
           })
      .def("open_model", [](Runner& runner, Text path) { return runner.run([&](Session&) { return Model(path); }); })
      .def("save", [](Runner& runner, const Result& result, Text path, bool force) {
        runner.run([&](Session& session) {
          session.save(result, path, force);
          return result;
        });
      });
}

}  // namespace aitch::python
