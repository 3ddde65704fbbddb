#pragma once

#include "table/corpus.hpp"

namespace aitch {

/// The rows that the report's map shows: a random sample of the filled ones, and the medoids. Everything but the
/// accessors is collective.
class MapSample {
 public:
  MapSample(const Context& context, Corpus& corpus, std::span<const int32_t> clusters, size_t wanted,
            std::vector<int64_t> medoids);

  size_t size() const { return size_; }
  /// This rank's, by their local numbers.
  std::span<const size_t> mine() const { return mine_; }

  /// `value_of(local row)` for the whole sample, by rising row number.
  template <class T, class ValueOf>
  std::vector<T> gather(ValueOf value_of) const {
    std::vector<T> values;
    values.reserve(mine_.size());
    for (const size_t row : mine_) values.push_back(static_cast<T>(value_of(row)));
    return comm_.concatenate(values);
  }

  std::vector<int64_t> row_numbers() const {
    return gather<int64_t>([&](size_t row) { return first_row_ + row; });
  }

  /// The same of a text for each of this rank's rows, cut so that they take at most so many `bytes` in all.
  std::vector<std::string> texts(std::span<const std::string> of_rows, size_t bytes) const;

 private:
  Communicator& comm_;
  int64_t first_row_;
  std::vector<size_t> mine_;
  size_t size_ = 0;
};

/// With an ellipsis, if it has more than so many bytes. The report takes none with over 200.
std::string cut_to(const std::string& name, size_t bytes = 200);

std::string as_base64(std::span<const std::byte> bytes);
template <class T>
std::string as_base64(const std::vector<T>& values) {
  return as_base64(std::as_bytes(std::span(values)));
}

}  // namespace aitch
