#pragma once

#include <gtest/gtest.h>

#include "parallel/communicator.hpp"

namespace aitch {

/// The ranks that are running this test: threads or MPI's, as tests/collective/main.cpp was started.
Communicator all_ranks();

/// Runs `body` on every rank, and waits for those of this process.
void on_all_ranks(void (*body)());

}  // namespace aitch

/// A test whose body runs on every rank. Use EXPECT, not ASSERT, ahead of a collective call, or the others hang.
#define COLLECTIVE_TEST(Suite, Name)                                  \
  void Suite##_##Name##_body();                                       \
  TEST(Suite, Name) { ::aitch::on_all_ranks(Suite##_##Name##_body); } \
  void Suite##_##Name##_body()

/// The same, with a plain struct as its fixture. Each rank makes its own.
#define COLLECTIVE_TEST_F(Fixture, Name)                              \
  struct Fixture##_##Name##_Body : Fixture {                          \
    void run();                                                       \
  };                                                                  \
  COLLECTIVE_TEST(Fixture, Name) { Fixture##_##Name##_Body().run(); } \
  void Fixture##_##Name##_Body::run()
