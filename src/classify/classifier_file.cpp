#include "classify/classifier_file.hpp"

#include <cmath>

#include "core/hash.hpp"
#include "normals/embedding.hpp"
#include "store/matrix_stream.hpp"
#include "table/bins.hpp"

namespace aitch {
namespace {

class ClassifierReader {
 public:
  explicit ClassifierReader(const Bundle& saved) : reader_(saved) {}

  TrainedClassifier read(const Communicator& comm, size_t point_bins,
                         const std::shared_ptr<const Embedding>& embedding) const {
    TrainedClassifier trained{reader_.text_attribute("classifier"), reader_.read_names("class_names")};
    const size_t classes = trained.class_names.size();
    require(classes >= 2 && classes <= max_classes, "/class_names");
    require(!embedding || trained.kind == "diffusion", "the attribute classifier");
    if (trained.kind == "knn") {
      const Range mine = comm.share(reference_rows());
      trained.voters.shard.points = references(mine, point_bins);
      require(reader_.shape("labels") == std::vector{reference_rows()}, "/labels");
      trained.voters.labels = reader_.read<int32_t>("labels", mine);
      require(std::ranges::all_of(trained.voters.labels, [&](int32_t c) { return c >= 0 && c < classes; }), "/labels");
      trained.search.k = static_cast<size_t>(number("neighbors", 1, max_neighbors));
      trained.search.recall = number("recall", 0.01, 1);
      return trained;
    }
    const bool diffusion = trained.kind == "diffusion";
    require(diffusion || trained.kind == "geodesic" || trained.kind == "boost", "the attribute classifier");
    DecisionFunction& model = trained.model;
    model = {loss_of(trained.kind), classes};
    if (!diffusion || reader_.has("weights")) model.weights = matrix("weights", point_bins, classes);
    if (diffusion) {
      require(reference_rows() <= max_kernel_rows, "/X");
      model.landmarks = references({0, reference_rows()}, point_bins);
      model.embedding = embedding;
      require(!embedding || embedding->could_give(model.landmarks), "/X");
      model.coefficients = matrix("coefficients", model.landmarks.size(), classes);
      model.diffusion_time = number("diffusion_time", 1e-12, 1e12);
    }
    return trained;
  }

 private:
  void require(bool holds, const std::string& part) const {
    if (!holds) throw InputError(fmt::format("{}: {} is damaged; save the classifier again", reader_.name(), part));
  }

  double number(const std::string& name, double least, double most) const {
    const std::vector<double> values = reader_.number_attribute(name);
    require(values.size() == 1 && values[0] >= least && values[0] <= most, "the attribute " + name);
    return values[0];
  }

  template <class T>
  Buffer<T> values(const std::string& name, Range rows) const {
    const std::vector<T> found = reader_.read<T>(name, rows);
    require(std::ranges::all_of(found, [](T value) { return std::isfinite(value); }), "/" + name);
    return {found.begin(), found.end()};
  }

  Points matrix(const std::string& name, size_t rows, size_t columns, std::optional<Range> part = {}) const {
    require(reader_.shape(name) == std::vector{static_cast<int64_t>(rows), static_cast<int64_t>(columns)}, "/" + name);
    Points found(columns, false);
    found.values = values<float>(name, part.value_or(Range{0, static_cast<int64_t>(rows)}));
    return found;
  }

  bool sparse() const { return reader_.has("X/indptr"); }

  int64_t reference_rows() const {
    const std::vector<int64_t> shape = reader_.shape(sparse() ? "X/indptr" : "X");
    require(shape.size() == (sparse() ? 1 : 2) && shape[0] > (sparse() ? 1 : 0), "/X");
    return shape[0] - (sparse() ? 1 : 0);
  }

  Points references(Range rows, size_t bins) const {
    if (!sparse()) return matrix("X", reference_rows(), bins, rows);
    Points points(bins, true);
    points.offsets = values<int64_t>("X/indptr", {rows.first, rows.end + 1});
    const Range entries{points.offsets.front(), points.offsets.back()};
    const std::vector<int64_t> shape = reader_.shape("X/data");
    require(std::ranges::is_sorted(points.offsets) && entries.first >= 0 && shape.size() == 1 &&
                entries.end <= shape[0] && shape == reader_.shape("X/indices"),
            "/X/indptr");
    for (int64_t& offset : points.offsets) offset -= entries.first;
    points.values = values<float>("X/data", entries);
    points.indices = values<int32_t>("X/indices", entries);
    require(std::ranges::all_of(points.indices, [&](int32_t bin) { return bin >= 0 && bin < bins; }), "/X/indices");
    return points;
  }

  Bundle reader_;
};

}  // namespace

Bundle record_classifier(const Context& context, const Input& input, const Mapping& mapping,
                         const TrainedClassifier& trained, const Json& summary, const Step& step) {
  Communicator& comm = context.comm;
  const DecisionFunction& model = trained.model;
  const Bins& bins = input.dataset().bins;
  BundleWriter writer = step.writer("classifier");
  mapping.add_to(writer);
  writer.attribute("bins", std::vector{static_cast<int64_t>(bins.count)});
  writer.attribute("classifier", trained.kind);
  add_bins(writer, bins);
  writer.add_replicated_names("class_names", trained.class_names);
  if (!model.weights.empty()) writer.add_replicated<float>("weights", model.weights.values, model.classes);

  const auto write_references = [&](const Points& mine) {
    MatrixStream<float> stream(comm, writer, mine.size(), mine.bins,
                               mine.sparse ? std::optional(mine.values.size()) : std::nullopt);
    writer.open();
    comm.agree([&] {
      if (!mine.empty()) stream.append(mine);
    });
  };
  if (trained.kind == "knn") {
    writer.attribute("neighbors", std::vector{static_cast<int64_t>(trained.search.k)});
    writer.attribute("recall", trained.search.recall);
    writer.add_sharded<int32_t>("labels", trained.voters.labels);
    write_references(trained.voters.shard.points);
  } else if (trained.kind == "diffusion") {
    writer.attribute("diffusion_time", model.diffusion_time);
    writer.add_replicated<float>("coefficients", model.coefficients.values, model.classes);
    write_references(model.landmarks.slice(comm.share(static_cast<int64_t>(model.landmarks.size()))));
  }
  return step.commit(writer, summary);
}

TrainedClassifier read_classifier(Communicator& comm, const Bundle& saved, const Mapping& mapping,
                                  const Shard& mapped) {
  TrainedClassifier trained;
  comm.agree([&] { trained = ClassifierReader(saved).read(comm, mapped.points.bins, mapping.embedding()); });
  trained.voters.shard = make_shard(comm, mapped.distance, std::move(trained.voters.shard.points));
  return trained;
}

std::string classifier_fingerprint(Communicator& comm, const TrainedClassifier& trained) {
  const Shard& voters = trained.voters.shard;
  uint64_t hash = 0;
  for (size_t row = 0; row < voters.points.size(); ++row) {
    hash += digest(voters.points[row], mix(voters.mine.first + row, trained.voters.labels[row])).low;
  }
  hash = comm.wrapping_sum(hash);
  for (const Points* matrix : {&trained.model.weights, &trained.model.coefficients}) {
    hash = digest_bytes(std::as_bytes(std::span(matrix->values)), hash).low;
  }
  return fmt::format("{} {:016x}", trained.kind, mix(hash, trained.search.k));
}

}  // namespace aitch
