#include <cstdint>

#include "harness.hpp"

#ifdef AITCH_FUZZ
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  aitch::AITCH_FUZZ({reinterpret_cast<const char*>(data), size});
  return 0;
}
#endif
