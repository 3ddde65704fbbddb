#include "store/checkpoint_store.hpp"

#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <sstream>

#include <boost/archive/binary_iarchive.hpp>
#include <boost/archive/binary_oarchive.hpp>
#include <boost/serialization/map.hpp>
#include <boost/serialization/string.hpp>
#include <boost/serialization/vector.hpp>

#include "core/hash.hpp"
#include "parallel/signals.hpp"
#include "store/bundle.hpp"
#include "store/bundle_writer.hpp"
#include "store/checksum.hpp"
#include "store/hdf5.hpp"
#include "store/leftovers.hpp"
#include "store/pending_file.hpp"

namespace aitch {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view suffix = ".aitch-checkpoint";
constexpr size_t read_bytes = size_t{4} << 20;

std::string pack(const StageState& state) {
  std::ostringstream bytes;
  boost::archive::binary_oarchive(bytes) << state.reals << state.integers << state.texts;
  return bytes.str();
}

StageState unpack(const std::string& packed) {
  std::istringstream bytes(packed);
  StageState state;
  try {
    boost::archive::binary_iarchive(bytes) >> state.reals >> state.integers >> state.texts;
  } catch (const boost::archive::archive_exception& error) {
    throw InputError(fmt::format("it comes from another build: {}", error.what()));
  }
  return state;
}

std::span<const uint8_t> as_octets(std::span<const std::byte> bytes) {
  return {reinterpret_cast<const uint8_t*>(bytes.data()), bytes.size()};
}

std::string checksum(const std::string& packed, uint64_t bulk_sum) {
  return fmt::format("{:016x}", mix(digest(packed).low, bulk_sum));
}

/// Those of release 0.1.0 also name the release, which has no bearing on them.
Identity saved_identity(const std::string& text) { return Identity(text).erase("the version of aitch"); }

std::vector<std::string> checkpoints_in(const std::string& folder) {
  std::vector<std::string> paths;
  std::error_code unreadable;
  for (const fs::directory_entry& entry : fs::directory_iterator(folder, unreadable)) {
    const std::string path = entry.path();
    if (path.ends_with(suffix)) paths.push_back(path);
  }
  std::ranges::sort(paths);
  return paths;
}

}  // namespace

CheckpointStore::CheckpointStore(Communicator& comm, Monitor& monitor, double interval_seconds)
    : comm_(comm), monitor_(monitor), interval_seconds_(interval_seconds), last_saved_(comm.seconds()) {}

std::string CheckpointStore::path_of(std::string stage) const {
  std::ranges::replace(stage, '/', '-');
  return fs::path(folder_) / stage.append(suffix);
}

void CheckpointStore::make_folder() {
  std::error_code error;
  made_folder_ = fs::create_directories(folder_, error) || made_folder_;
  if (error == std::errc::no_space_on_device) throw_write_error(folder_, error.message());
  if (error || access(folder_.c_str(), W_OK) != 0) {
    throw InputError(fmt::format("cannot keep checkpoints in {}: {}; choose another folder", folder_,
                                 error ? error.message() : "it is read-only"));
  }
}

void CheckpointStore::vet(const std::string& path, bool force) {
  std::string difference;
  try {
    const hdf5::File file(path);
    made_folder_ = made_folder_ || file.text_attribute("folder") == "made";
    const std::string earlier = file.text_attribute("identity");
    if (earlier.empty()) return;
    difference = identity_.difference_from(saved_identity(earlier));
  } catch (const InputError&) {
    return;  // damaged, which load() reports
  }
  if (difference.empty()) return;
  if (!force) {
    throw InputError(
        fmt::format("the checkpoint {} came from other data or options ({}); repeat the earlier command, "
                    "or start afresh with `force`",
                    path, difference));
  }
  unlink(path.c_str());
}

void CheckpointStore::attach(const std::string& folder, const Identity& identity, bool force) {
  made_folder_ = made_folder_ && folder == folder_;
  folder_ = folder;
  identity_ = identity;
  comm_.agree([&] {
    if (!comm_.is_root()) return;
    make_folder();
    remove_leftovers(folder_);
    for (const std::string& path : checkpoints_in(folder_)) vet(path, force);
  });
}

void CheckpointStore::discard() {
  if (!attached() || !comm_.is_root()) return;
  for (const std::string& path : checkpoints_in(folder_)) unlink(path.c_str());
  if (made_folder_) rmdir(folder_.c_str());
}

bool CheckpointStore::signalled_here() {
  signalled_ = take_stop_signal() || signalled_;
  return signalled_;
}

bool CheckpointStore::due() {
  return attached() && comm_.any(signalled_here() || comm_.seconds() - last_saved_ >= interval_seconds_);
}

void CheckpointStore::stop_if_signalled() {
  if (!attached() || !comm_.any(signalled_here())) return;
  const char* name = comm_.any(last_stop_signal() == SIGUSR2) ? "SIGUSR2" : "SIGUSR1";
  throw Error(Cause::interrupted,
              fmt::format("stopped on {}, with a checkpoint in {}; the same command continues", name, folder_));
}

void CheckpointStore::save(const Stage& stage, const StageState& state, std::span<const std::byte> bulk) {
  if (!attached()) return;
  {
    const auto phase = monitor_.phase("checkpoint");
    comm_.agree([&] {
      if (comm_.is_root()) make_folder();
    });
    const std::string packed = pack(state);
    const int64_t offset = comm_.partition(bulk.size()).of(comm_.rank()).first;
    BundleWriter writer(comm_, path_of(stage.name), {.kind = "checkpoint", .identity = identity_.text()});
    writer.attribute("checksum", checksum(packed, comm_.wrapping_sum(partial_checksum(bulk, offset))));
    writer.attribute("state_version", std::vector{stage.version});
    writer.attribute("folder", made_folder_ ? "made" : "found");
    writer.add_replicated("state", as_octets(std::as_bytes(std::span(packed))));
    writer.add_sharded("bulk", as_octets(bulk));
    writer.commit();
  }
  last_saved_ = comm_.seconds();
  stop_if_signalled();
}

StageState CheckpointStore::read_verified(const std::string& path, std::span<std::byte> bulk) {
  const Partition parts = comm_.partition(bulk.size());
  std::optional<Bundle> reader;
  std::string packed, expected;
  uint64_t sum = 0;
  comm_.agree([&] {
    reader.emplace(path).of_kind("checkpoint");
    const std::vector<uint8_t> state = reader->read<uint8_t>("state");
    packed.assign(state.begin(), state.end());
    expected = reader->text_attribute("checksum");
    const std::vector<int64_t> shape = reader->shape("bulk");
    if (!identity_.difference_from(saved_identity(reader->text_attribute("identity"))).empty() || shape.size() != 1 ||
        (parts.total() > 0 && parts.total() != shape[0])) {
      throw InputError("it does not fit this job");
    }
    const Range mine = comm_.share(shape[0]);
    for (int64_t first = mine.first; first < mine.end; first += read_bytes) {
      const std::vector<uint8_t> part = reader->read<uint8_t>("bulk", batch_at(first, read_bytes, mine.end));
      sum += partial_checksum(std::as_bytes(std::span(part)), first);
    }
  });
  const std::string found = checksum(packed, comm_.wrapping_sum(sum));
  StageState state;
  comm_.agree([&] {
    if (found != expected) throw InputError("its checksum is wrong");
    state = unpack(packed);
  });
  // A second pass, so that a damaged file leaves the caller's array as it was.
  comm_.agree([&] {
    const Range mine = parts.of(comm_.rank());
    try {
      for (int64_t first = mine.first; first < mine.end; first += read_bytes) {
        const std::vector<uint8_t> part = reader->read<uint8_t>("bulk", batch_at(first, read_bytes, mine.end));
        std::memcpy(&bulk[first - mine.first], part.data(), part.size());
      }
    } catch (const InputError& error) {
      throw RunError(error.what());
    }
  });
  return state;
}

std::optional<StageState> CheckpointStore::load(const Stage& stage, std::span<std::byte> bulk) {
  if (!attached()) return {};
  const std::string path = path_of(stage.name);
  if (!comm_.any(comm_.is_root() && access(path.c_str(), F_OK) == 0)) return {};
  const auto phase = monitor_.phase("resume");
  try {
    std::vector<double> version;
    comm_.agree([&] { version = hdf5::File(path).number_attribute("state_version"); });
    if ((version.empty() ? 1 : version[0]) != static_cast<double>(stage.version)) {
      monitor_.note(
          fmt::format("the checkpoint of {} is from another release, so that stage is done again", stage.name));
      return {};
    }
    StageState state = read_verified(path, bulk);
    monitor_.note(fmt::format("resuming {} from its checkpoint", stage.name));
    return state;
  } catch (const InputError& error) {
    monitor_.warn(fmt::format("the checkpoint {} is damaged ({}), so its work is done again", path, error.what()));
    return {};
  }
}

}  // namespace aitch
