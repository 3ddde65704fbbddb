#include "kernels/text_scan.hpp"

#include <bit>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/text_scan.cpp"
#include <hwy/foreach_target.h>

#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace aitch::kernels::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

using ByteTag = hn::CappedTag<uint8_t, 64>;  // so that a mask fits a word

size_t line_end(std::string_view text) {
  const ByteTag d;
  size_t place = 0;
  for (; place + Lanes(d) <= text.size(); place += Lanes(d)) {
    const auto bytes = LoadU(d, reinterpret_cast<const uint8_t*>(&text[place]));
    const auto ends = Or(Or(Eq(bytes, Set(d, '\n')), Eq(bytes, Set(d, '\r'))), Eq(bytes, Zero(d)));
    if (!AllFalse(d, ends)) return place + FindFirstTrue(d, ends);
  }
  while (place < text.size() && text[place] != '\n' && text[place] != '\r' && text[place] != '\0') ++place;
  return place;
}

size_t places_of(std::string_view text, char letter, uint32_t* places) {
  const ByteTag d;
  const auto wanted = Set(d, static_cast<uint8_t>(letter));
  size_t found = 0;
  uint32_t place = 0;
  for (; place + Lanes(d) <= text.size(); place += Lanes(d)) {
    uint64_t bits = 0;
    StoreMaskBits(d, Eq(LoadU(d, reinterpret_cast<const uint8_t*>(&text[place])), wanted),
                  reinterpret_cast<uint8_t*>(&bits));
    for (; bits != 0; bits &= bits - 1) places[found++] = place + std::countr_zero(bits);
  }
  for (; place < text.size(); ++place) {
    places[found] = place;
    found += text[place] == letter ? 1 : 0;
  }
  return found;
}

}  // namespace aitch::kernels::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace aitch::kernels {

HWY_EXPORT(line_end);
HWY_EXPORT(places_of);

size_t find_line_end(std::string_view text) { return HWY_DYNAMIC_DISPATCH(line_end)(text); }

size_t find_all(std::string_view text, char letter, uint32_t* places) {
  return HWY_DYNAMIC_DISPATCH(places_of)(text, letter, places);
}

}  // namespace aitch::kernels
#endif
