#pragma once

#include <cstdint>

/// Kernels are compiled for several instruction sets, whose sums round differently, and the best is chosen at run time.
namespace aitch::kernels {

/// The one in use, such as "AVX2".
const char* instruction_set();

/// A bit for each that this process may use: those of its CPU, up to the one that AITCH_INSTRUCTION_SET names. Throws
/// InputError if that names none.
int64_t usable_instruction_sets();

/// From now on, this process uses the best of these.
void use_instruction_sets(int64_t sets);

}  // namespace aitch::kernels
