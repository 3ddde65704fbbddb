#include "api/jobs.hpp"

#include "api/saved_results.hpp"
#include "bindings.hpp"
#include "io/memory_table.hpp"
#include "runner.hpp"

namespace aitch::python {
namespace {

using Text = const std::string&;
using Count = std::optional<int64_t>;

InputSettings input_of(const MemoryTable& rows) { return {{.path = "X", .table = &rows, .as_counts = rows.as_counts}}; }

/// New rows get an answer even if all are empty, as a single one may be.
InputSettings queries_of(const MemoryTable& rows) { return {input_of(rows).dataset, "skip", true}; }

template <class Request>
void run_request(Runner& runner, const Request& request) {
  runner.run([&](Job& job) { perform(job, request); });
}

void bind_settings(nb::module_& module) {
  using namespace nb::literals;
  nb::class_<MetricSettings>(module, "Metric").def(nb::init<std::string, std::string>(), "model"_a = "", "name"_a = "");
  nb::class_<SearchSettings>(module, "Search").def(nb::init<size_t, double>(), "k"_a, "recall"_a);
  nb::class_<DatasetOptions>(module, "Reading")
      .def(nb::init<>())
      .def_rw("matrix", &DatasetOptions::matrix)
      .def_rw("transpose", &DatasetOptions::transpose)
      .def_rw("labels", &DatasetOptions::labels)
      .def_rw("labels_file", &DatasetOptions::labels_file)
      .def_rw("bin_names_file", &DatasetOptions::bin_names_file)
      .def_rw("header", &DatasetOptions::header)
      .def_rw("skip_columns", &DatasetOptions::skip_columns)
      .def_rw("keep_bins", &DatasetOptions::keep_bins)
      .def_rw("drop_bins", &DatasetOptions::drop_bins)
      .def_rw("as_is", &DatasetOptions::as_is)
      .def_rw("as_counts", &DatasetOptions::as_counts);
}

}  // namespace

// A method for each command that the package uses.
void bind_jobs(nb::module_& module) {
  bind_settings(module);
  nb::class_<Runner>(module, "Runner")
      .def("__init__",
           [](Runner* runner, nb::object listener, Text caller, int64_t seed, Count threads, bool force) {
             new (runner) Runner(std::move(listener),
                                 {.seed = seed, .threads = threads, .force = force, .command_line = caller});
           })
      .def("atlas",
           [](Runner& runner, const MemoryTable& rows, const MetricSettings& metric, const SearchSettings& search,
              Count clusters, double resolution, std::optional<double> min_total, const std::vector<std::string>& show,
              Text output) {
             run_request(
                 runner,
                 AtlasRequest{input_of(rows), metric, {}, {search, clusters, resolution}, min_total, show, output});
           })
      .def("learn",
           [](Runner& runner, const MemoryTable& rows, Text method, Text output) {
             run_request(runner, LearnRequest{input_of(rows), {method}, output});
           })
      .def("transform",
           [](Runner& runner, const MemoryTable& rows, const MetricSettings& metric, Text output) {
             run_request(runner, TransformRequest{queries_of(rows), metric, output});
           })
      .def("index",
           [](Runner& runner, const MemoryTable& rows, const MetricSettings& metric, const SearchSettings& search,
              Text output) {
             run_request(runner, IndexRequest{input_of(rows), metric, search, output});
           })
      .def("query",
           [](Runner& runner, Text saved, const MemoryTable& rows, Count k, Text output) {
             run_request(runner, QueryRequest{.saved = saved, .queries = queries_of(rows), .k = k, .output = output});
           })
      .def("knn",
           [](Runner& runner, const MemoryTable& rows, const MetricSettings& metric, const SearchSettings& search,
              Text output) {
             run_request(runner, KnnRequest{input_of(rows), {}, metric, search, {}, output});
           })
      .def("cluster",
           [](Runner& runner, const MemoryTable& rows, const MetricSettings& metric, size_t clusters, size_t restarts,
              Text output) {
             const ClusterSettings settings{.clusters = clusters, .restarts = restarts};
             run_request(runner, ClusterRequest{input_of(rows), metric, settings, true, {}, output});
           })
      .def("assign",
           [](Runner& runner, Text medoids, const MemoryTable& rows, Text output) {
             run_request(runner, ClusterRequest{.input = queries_of(rows), .medoids = medoids, .output = output});
           })
      .def("convert",
           [](Runner& runner, Text path, const DatasetOptions& reading, Text output) {
             run_request(runner, ConvertRequest{{path}, {reading}, {}, output});
           })
      .def("export",
           [](Runner& runner, Text result, Text output) {
             run_request(runner, ExportRequest{result, output});
           })
      .def("copy", [](Runner& runner, Text result, Text output) {
        run_request(runner, CopyRequest{result, output});
      });
}

}  // namespace aitch::python
