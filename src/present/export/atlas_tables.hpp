#pragma once

#include "store/collection.hpp"

/// An atlas in other tools' formats. Nothing is collective; bad values give an InputError.
namespace aitch {

/// What a finished atlas has for each of its rows.
class AtlasTables {
 public:
  struct Column {
    std::string name;
    std::string dataset;                  // in annotations.h5: codes, numbers or texts
    std::vector<std::string> categories;  // empty for numbers and texts

    bool has_texts() const { return dataset.ends_with("texts"); }
  };

  explicit AtlasTables(const Collection& atlas);

  const std::string& name() const { return name_; }
  int64_t rows() const { return rows_; }
  size_t cluster_count() const { return cluster_count_; }
  bool has_names() const { return clusters.has("sample_names"); }
  /// The rows' names or, failing that, their numbers.
  std::vector<std::string> names(Range range) const;
  /// The user's labels and metadata.
  std::vector<Column> metadata() const;

  /// Why each row has no cluster, as a place in left_out_reasons(); -1 if it has one.
  std::vector<int32_t> left_out(Range range) const;
  static std::vector<std::string> left_out_reasons();

  /// Refuses a dataset that does not have a line for each row, with `width` values if that is not 0.
  template <class T>
  std::vector<T> read(const Bundle& file, const std::string& name, Range range, size_t width = 1) const {
    const std::vector<int64_t> shape = file.shape(name);
    require(!shape.empty() && shape[0] == rows_, name);
    std::vector<T> values = file.read<T>(name, range);
    require(width == 0 || values.size() == range.size() * width, name);
    return values;
  }
  /// Each is -1, or less than `count`.
  std::vector<int32_t> read_codes(const Bundle& file, const std::string& name, Range range, size_t count) const;
  void require(bool fits, const std::string& dataset) const;

  const Bundle graph, map, clusters, markers, annotations;
  const std::vector<std::string> cluster_names;  // the user's, if there are any

 private:
  std::string name_;
  int64_t rows_ = 0;
  size_t cluster_count_ = 0;
};

}  // namespace aitch
