#include "index/posting_blocks.hpp"

#include "index/index_format.hpp"
#include "parallel/records.hpp"

namespace aitch {

bool suit_posting_blocks(Communicator& comm, const Shard& entries) {
  constexpr size_t too_few = 2 * PostingBlock::entries;  // they are read sooner than the program starts
  return entries.points.sparse && follows_chord(entries.distance) && entries.total() > too_few &&
         comm.sum(std::ssize(entries.points.values)) <= entries.total() * PostingBlock::longest_query;
}

PostingBlocks make_posting_blocks(Communicator& comm, const IndexHead& head, const Shard& entries,
                                  std::span<const EntryFacts> facts) {
  PostingBlocks made{!head.plan && suit_posting_blocks(comm, entries)};
  if (!made.wanted) return made;
  made.records.reserve(8 * comm.sum(std::ssize(entries.points.values)) / comm.size());

  const size_t count = divide_up(head.entries, PostingBlock::entries);
  const Partition makers = Partition::even(static_cast<int64_t>(count), comm.size());
  SparseScreen screen(head.point_bins);
  Buffer<std::byte> record;
  for (size_t round = 0; round < makers.largest(); ++round) {
    Records<RowView<int16_t>, int32_t, int32_t> rows(comm);
    for (int maker = 0; maker < comm.size(); ++maker) {
      if (round >= makers.of(maker).size()) continue;
      const Range block =
          batch_at((makers.of(maker).first + round) * PostingBlock::entries, PostingBlock::entries, entries.mine.end);
      for (int64_t row = std::max<int64_t>(block.first - entries.mine.first, 0);
           row < block.end - entries.mine.first && block.size() > 0; ++row) {
        const Codes code = quantize(entries.points, Range{row, row + 1});
        rows.post(maker, code.rows[0], code.offsets[0], facts.empty() ? 0 : head.penalty(facts[row].hubness, false));
      }
    }
    Codes codes(head.point_bins, true);
    std::vector<int32_t> penalties;
    rows.deliver().for_each([&](int, RowView<int16_t> code, int32_t offset, int32_t penalty) {
      codes.append(code, offset);
      penalties.push_back(penalty);
    });
    if (codes.size() == 0) continue;
    const auto [offsets, bins, ends, postings] = screen.transposed(codes, numbers_in({0, std::ssize(codes)}));
    const index_format::BlockStart start{0, static_cast<uint32_t>(codes.size()), static_cast<uint32_t>(bins.size())};
    index_format::make_record(record, makers.of(comm.rank()).first + static_cast<int64_t>(round), std::span(&start, 1),
                              offsets, std::span(penalties), bins, ends, postings);
    made.records.resize(made.records.size() + record.size());
    std::memcpy(&made.records.end()[-std::ssize(record)], record.data(), record.size());
    made.ends.push_back(std::ssize(made.records));
  }
  const int64_t before = comm.partition(made.records.size()).of(comm.rank()).first;
  for (int64_t& end : made.ends) end += before;
  return made;
}

}  // namespace aitch
