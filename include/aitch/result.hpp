#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#pragma GCC visibility push(default)

namespace aitch {

/// What a call has made, or what was opened: the datasets of one of the program's files, or the parts of one of its
/// folders. It never changes; copies are cheap, and threads may share one. Nothing here is collective. A missing or
/// damaged array throws Error.
class Result {
 public:
  enum class Type { int32, int64, float32, float64, text };

  /// Such as "atlas", "model" or "answers".
  std::string kind() const;
  /// As JSON.
  std::string summary() const;
  /// Of an atlas, a run or a comparison: one of its files, such as "graph" for graph.h5.
  Result part(const std::string& name) const;

  bool has(const std::string& name) const;
  std::vector<std::int64_t> shape(const std::string& name) const;
  Type type(const std::string& name) const;
  /// Empty if there is no such numeric attribute.
  std::vector<double> attribute(const std::string& name, const std::string& object = "/") const;
  /// A whole dataset, row after row. T is std::int32_t, std::int64_t, float or double.
  template <class T>
  std::vector<T> array(const std::string& name) const;
  /// Empty if there is no such dataset.
  std::vector<std::string> names(const std::string& name) const;
  /// Of a dataset with a line for each row: the lines of this process's rows. On threads, those are all.
  template <class T>
  std::vector<T> rows(const std::string& name) const;

  /// A copy that no longer depends on the files that this was opened from.
  Result in_memory() const;

  struct __attribute__((visibility("hidden"))) State;
  explicit Result(std::shared_ptr<const State> state) : state_(std::move(state)) {}
  const State& state() const { return *state_; }

 protected:
  /// Throws Error unless `result` is of this kind.
  Result(const Result& result, const char* kind);

 private:
  std::shared_ptr<const State> state_;
};

struct Neighbors {
  std::size_t k = 0;
  std::vector<std::int64_t> indices;  // k for each row or query, nearest first
  std::vector<float> distances;
};

struct Clusters {
  std::vector<std::int64_t> medoids;      // a row for each cluster
  std::vector<std::int32_t> assignments;  // for each row
  std::vector<float> distances;           // to its medoid
};

/// All that it takes to answer queries: the result of `aitch index`, or an atlas.
class SavedIndex : public Result {
 public:
  explicit SavedIndex(const Result& result);
};

/// What an index or an atlas says of new rows.
class Answers : public Result {
 public:
  explicit Answers(const Result& result) : Result(result, "answers") {}

  Neighbors neighbors() const;
  /// The share of the saved rows that fit in better.
  std::vector<float> novelty() const { return rows<float>("novelty"); }
  /// If the saved rows have labels: places in class_names(), or -1 for unknown.
  std::vector<std::int32_t> labels() const { return rows<std::int32_t>("labels"); }
  std::vector<std::string> class_names() const { return names("class_names"); }
  /// From an atlas only.
  std::vector<std::int32_t> clusters() const { return rows<std::int32_t>("clusters"); }
  std::vector<float> map() const { return rows<float>("map"); }
};

/// K-medoids clusters, with what it takes to assign new rows to them.
class Medoids : public Result {
 public:
  explicit Medoids(const Result& result) : Result(result, "clusters") {}

  Clusters clusters() const {
    return {array<std::int64_t>("medoids"), rows<std::int32_t>("assignments"), rows<float>("distances")};
  }
};

class Classifier : public Result {
 public:
  explicit Classifier(const Result& result) : Result(result, "classifier") {}

  std::vector<std::string> class_names() const { return names("class_names"); }
};

class Predictions : public Result {
 public:
  explicit Predictions(const Result& result) : Result(result, "predictions") {}

  std::vector<std::string> class_names() const { return names("class_names"); }
  /// Places in class_names().
  std::vector<std::int32_t> labels() const { return rows<std::int32_t>("labels"); }
  /// One for each class of each row.
  std::vector<float> scores() const { return rows<float>("scores"); }
};

}  // namespace aitch

#pragma GCC visibility pop
