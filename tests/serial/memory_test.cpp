#include "parallel/memory.hpp"

#include <fstream>

#include <gtest/gtest.h>

#include "support/shared_folder.hpp"

namespace aitch {
namespace {

class ControlGroups : public testing::Test {
 protected:
  void write(const std::string& name, const std::string& text) {
    std::filesystem::create_directories(std::filesystem::path(folder / name).parent_path());
    std::ofstream(folder / name) << text << '\n';
  }
  std::optional<int64_t> limit() { return control_group_limit(folder / "groups", folder / "mounts"); }

  Communicator alone = Communicator::self();
  SharedFolder folder{alone};
};

TEST_F(ControlGroups, OfVersion2GiveTheLeastLimitOnTheWayToTheRoot) {
  EXPECT_EQ(limit(), std::nullopt);
  write("groups", "0::/slurm/job/step");
  write("mounts/slurm/job/step/memory.max", "max");
  write("mounts/slurm/other/memory.max", "1");
  EXPECT_EQ(limit(), std::nullopt);
  write("mounts/memory.max", "9000");
  EXPECT_EQ(limit(), 9000);
  write("mounts/slurm/job/memory.max", "5000");
  EXPECT_EQ(limit(), 5000);
  write("mounts/slurm/job/step/memory.max", "3000");
  EXPECT_EQ(limit(), 3000);
}

TEST_F(ControlGroups, GiveTheLeastQuotaOfCoresRoundedUp) {
  const auto cores = [&] { return control_group_cores(folder / "groups", folder / "mounts"); };
  write("groups", "0::/job/step");
  write("mounts/job/step/cpu.max", "max 100000");
  EXPECT_EQ(cores(), std::nullopt);
  write("mounts/job/cpu.max", "250000 100000");
  EXPECT_EQ(cores(), 3);
  write("groups", "5:cpu,cpuacct:/job\n4:cpuset:/other");
  write("mounts/cpu/cpu.cfs_quota_us", "-1");
  write("mounts/cpu/job/cpu.cfs_quota_us", "50000");
  write("mounts/cpu/job/cpu.cfs_period_us", "100000");
  EXPECT_EQ(cores(), 1);
}

TEST_F(ControlGroups, OfVersion1FollowTheMemoryController) {
  write("groups", "5:cpu,cpuacct:/other\n4:memory:/slurm/job\n0::/");
  write("mounts/memory/memory.limit_in_bytes", "9223372036854771712");
  write("mounts/memory/other/memory.limit_in_bytes", "1");
  write("mounts/memory/slurm/job/memory.limit_in_bytes", "4000");
  EXPECT_EQ(limit(), 4000);
}

TEST_F(ControlGroups, InAContainerShowTheirOwnLimitAtTheRoot) {
  write("groups", "4:memory:/docker/name-on-the-host");
  write("mounts/memory/memory.limit_in_bytes", "7000");
  EXPECT_EQ(limit(), 7000);
}

}  // namespace
}  // namespace aitch
