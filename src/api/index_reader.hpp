#pragma once

#include "io/dataset.hpp"
#include "io/raw_dataset.hpp"
#include "simplex/metric.hpp"
#include "stages/saved/saved_index.hpp"

namespace aitch {

/// An index file, open on one rank. Everything throws InputError if what it reads is damaged.
class IndexReader : public EntryStore {
 public:
  explicit IndexReader(const std::string& path);

  IndexHead head;
  Metric metric;
  ExpectedBins bins;
  std::vector<std::string> class_names;
  std::string identity;
  std::optional<RawDataset> sample_names;

  void read(Range range, Points& points, std::vector<Entry>& entries) const override;
  void read_codes(Range range, bool sketches, ScreenedCodes& screened) const override;

 private:
  void require(bool whole) const;
  /// Calls `visit(facts, copies, point)`, whose views last until the next read.
  template <class Visit>
  void for_each_entry(Range range, Visit visit) const;

  std::string path_;
  std::optional<RawDataset> entries_, entry_ends_, sketches_;
  mutable Buffer<std::byte> bytes_;
};

}  // namespace aitch
