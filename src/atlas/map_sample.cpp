#include "atlas/map_sample.hpp"

#include <boost/beast/core/detail/base64.hpp>

#include "kernels/random.hpp"

namespace aitch {

MapSample::MapSample(const Context& context, Corpus& corpus, std::span<const int32_t> clusters, size_t wanted,
                     std::vector<int64_t> medoids)
    : comm_(context.comm), first_row_(corpus.my_rows().first) {
  const Partition& positions = corpus.survey().positions;
  std::vector<int64_t> drawn =
      sample_without_replacement(positions.total(), wanted, random_key(context.seed, "atlas.view"));
  std::ranges::sort(drawn);
  std::ranges::sort(medoids);
  int64_t position = positions.of(comm_.rank()).first;
  for (size_t row = 0; row < clusters.size(); ++row) {
    if (clusters[row] < 0) continue;
    const bool is_drawn = std::ranges::binary_search(drawn, position++);
    if (is_drawn || std::ranges::binary_search(medoids, first_row_ + std::ssize(clusters.first(row)))) {
      mine_.push_back(row);
    }
  }
  size_ = comm_.sum(std::ssize(mine_));
}

std::vector<std::string> MapSample::texts(std::span<const std::string> of_rows, size_t bytes) const {
  Message message;
  for (const size_t row : mine_) message.put_array(cut_to(cut_to(of_rows[row]), bytes / size_));
  std::vector<std::string> all;
  for (Message& theirs : comm_.all_gather(std::move(message))) {
    while (theirs.has_more()) all.push_back(theirs.take_text());
  }
  return all;
}

std::string cut_to(const std::string& name, size_t bytes) {
  if (name.size() <= bytes) return name;
  while (bytes > 0 && (name[bytes] & 0xC0) == 0x80) --bytes;  // not within a character
  return name.substr(0, bytes) + "…";
}

std::string as_base64(std::span<const std::byte> bytes) {
  namespace base64 = boost::beast::detail::base64;
  std::string text(base64::encoded_size(bytes.size()), ' ');
  base64::encode(text.data(), bytes.data(), bytes.size());
  return text;
}

}  // namespace aitch
