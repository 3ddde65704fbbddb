#include "store/raw_dataset.hpp"

#include <unistd.h>

#include <cstring>

#include <fmt/core.h>

#include "core/error.hpp"
#include "store/bundle_contents.hpp"

namespace aitch {

RawDataset::RawDataset(const Bundle& bundle, const std::string& name, bool checks_itself)
    : bundle_(bundle), array_(&bundle.contents().array(name)), checks_itself_(checks_itself) {
  const std::optional<hdf5::File>& file = bundle.contents().file;
  if (!file || !array_->in_file || rows() == 0) return;
  const std::optional<int64_t> offset = array_->in_file->offset();
  if (!offset) {
    throw InputError(fmt::format("{}: /{} was compressed or chunked by another program; use the file as aitch wrote it",
                                 bundle.name(), name));
  }
  descriptor_ = file->descriptor();
  offset_ = *offset;
}

int64_t RawDataset::rows() const { return array_->rows(); }

void RawDataset::read_bytes(int64_t first_row, std::span<std::byte> out) const {
  const auto damaged = [&] { return InputError(bundle_.name() + " is damaged; copy the file or make it again"); };
  const auto row_bytes = static_cast<int64_t>(array_->row_bytes());
  const Range wanted{first_row, first_row + static_cast<int64_t>(divide_up(out.size(), row_bytes))};
  if (first_row < 0 || wanted.end > rows()) throw damaged();
  if (!array_->in_file) {
    if (!array_->copy_rows(first_row, out)) throw damaged();
    return;
  }
  if (!checks_itself_) array_->in_file->verify(wanted);
  for (int64_t place = offset_ + first_row * row_bytes; !out.empty();) {
    const ssize_t count = pread(descriptor_, out.data(), out.size(), place);
    if (count == 0) throw damaged();
    if (count < 0) throw InputError(fmt::format("cannot read {}: {}", bundle_.name(), std::strerror(errno)));
    out = out.subspan(count);
    place += count;
  }
}

std::string RawDataset::read_name(int64_t row) const {
  std::string name(array_->row_bytes(), '\0');
  read(row, std::span(name));
  return name.substr(0, name.find('\0'));
}

}  // namespace aitch
