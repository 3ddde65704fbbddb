#include "store/checkpoint_store.hpp"

#include <csignal>
#include <fstream>
#include <sstream>

#include <gtest/gtest.h>

#include "parallel/signals.hpp"
#include "support/all_ranks.hpp"
#include "support/shared_folder.hpp"

namespace aitch {
namespace {

struct Checkpoints {
  CheckpointStore attached(int k = 10, bool force = false, double interval = 600) {
    CheckpointStore store(comm, monitor, interval);
    store.attach(folder / "saved", Identity().set("-k", k), force);
    return store;
  }

  std::span<const std::byte> my_part() const {
    const Range mine = comm.share(static_cast<int64_t>(bulk.size()));
    return std::as_bytes(std::span(bulk)).subspan(mine.first, mine.size());
  }

  Communicator comm = all_ranks();
  Monitor monitor{comm};
  SharedFolder folder{comm};
  const StageState state{{{"alpha", {0.1, 1e-300}}}, {{"step", {7}}}, {{"note", "in the state"}}};
  const std::string bulk = "bytes that the ranks cut at odd places";
};

COLLECTIVE_TEST_F(Checkpoints, ResumeWithAnotherCutOfTheBulk) {
  EXPECT_FALSE(attached().load({"fit"}));
  attached().save({"fit"}, state, my_part());
  std::string all(comm.rank() == comm.size() - 1 ? bulk.size() : 0, '?');
  const StageState loaded = attached().load({"fit"}, std::as_writable_bytes(std::span(all))).value_or(StageState());
  EXPECT_EQ(loaded.reals, state.reals);
  EXPECT_EQ(loaded.integers, state.integers);
  EXPECT_EQ(loaded.texts, state.texts);
  EXPECT_EQ(all, bulk.substr(0, all.size()));
  EXPECT_TRUE(attached().load({"fit"}));
}

COLLECTIVE_TEST_F(Checkpoints, OneChangedBitIsFoundAndTheArrayLeftAlone) {
  for (const char* target : {"odd places", "in the state"}) {
    attached().save({"fit"}, state, my_part());
    if (comm.is_root()) {
      std::fstream file(folder / "saved/fit.aitch-checkpoint");
      std::ostringstream bytes;
      bytes << file.rdbuf();
      file.seekp(static_cast<std::streamoff>(bytes.str().find(target))).put(static_cast<char>(target[0] ^ 1));
    }
    comm.barrier();
    std::string mine(my_part().size(), '?');
    EXPECT_FALSE(attached().load({"fit"}, std::as_writable_bytes(std::span(mine))));
    EXPECT_EQ(mine, std::string(mine.size(), '?'));
  }
  EXPECT_NE(monitor.warnings().at(0).find("checksum"), std::string::npos);
}

COLLECTIVE_TEST_F(Checkpoints, OtherOptionsAreRefusedUnlessForced) {
  attached().save({"fit"}, state);
  EXPECT_THROW(attached(20), InputError);
  EXPECT_FALSE(attached(20, true).load({"fit"}));
  EXPECT_TRUE(monitor.warnings().empty());
}

COLLECTIVE_TEST_F(Checkpoints, AStateOfAnotherVersionIsRedoneWithoutForce) {
  attached().save({"fit", 1}, state, my_part());
  attached().save({"knn", 1}, state);
  EXPECT_FALSE(attached().load({"fit", 2}));
  EXPECT_TRUE(attached().load({"knn", 1}));
  attached().save({"fit", 2}, state);
  EXPECT_TRUE(attached().load({"fit", 2}));
  EXPECT_FALSE(attached().load({"fit", 1}));
  EXPECT_TRUE(monitor.warnings().empty());
}

COLLECTIVE_TEST_F(Checkpoints, ASignalToOneRankStopsAllAfterSaving) {
  EXPECT_TRUE(attached(10, false, 0).due());
  CheckpointStore store = attached();
  EXPECT_FALSE(store.due());
  catch_stop_signal();
  if (comm.rank() == comm.size() - 1) std::raise(SIGUSR1);
  EXPECT_TRUE(store.due());
  EXPECT_THROW(store.save({"fit"}, state), Error);
  EXPECT_TRUE(attached().load({"fit"}));
}

COLLECTIVE_TEST_F(Checkpoints, DiscardRemovesOnlyWhatAitchMade) {
  attached().save({"fit"}, state);
  attached().discard();
  comm.barrier();
  EXPECT_FALSE(std::filesystem::exists(folder / "saved"));
  comm.barrier();

  attached().save({"fit"}, state);
  if (comm.is_root()) std::ofstream(folder / "saved/notes.txt") << "mine";
  attached().discard();
  comm.barrier();
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder / "saved"), {}), 1);
  EXPECT_TRUE(std::filesystem::exists(folder / "saved/notes.txt"));
}

}  // namespace
}  // namespace aitch
