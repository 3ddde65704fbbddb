#pragma once

#include "index/saved_index.hpp"
#include "simplex/metric.hpp"
#include "store/raw_dataset.hpp"
#include "table/dataset.hpp"

namespace aitch {

/// An index, open on one rank. Everything throws InputError if what it reads is damaged.
class IndexReader : public EntryStore {
 public:
  explicit IndexReader(const Bundle& reader);

  IndexHead head;
  Metric metric;
  Bins bins;
  std::vector<std::string> class_names;
  std::string identity;
  std::optional<RawDataset> sample_names;

  void read(Range range, Points& points, std::vector<Entry>& entries) const override;
  void read_codes(Range range, bool sketches, ScreenedCodes& screened) const override;
  size_t blocks() const override { return block_ends_.size(); }
  PostingBlock read_block(size_t number) const override;

 private:
  void require(bool whole) const;
  /// Calls `visit(facts, copies, point)`, whose views last until the next read.
  template <class Visit>
  void for_each_entry(Range range, Visit visit) const;

  std::string path_;
  std::optional<RawDataset> entries_, entry_ends_, sketches_, blocks_;
  std::vector<int64_t> block_ends_;
  mutable Buffer<std::byte> bytes_;
};

}  // namespace aitch
