#pragma once

#include <span>
#include <string>
#include <vector>

#pragma GCC visibility push(default)

namespace aitch {

// What a program needs to offer the library to its users, as the command line and the Python package do.

std::string version();

/// The texts that a setting such as "metric", "method" or "search" takes.
std::vector<std::string> choices_of(const std::string& setting);

/// Reads "2G", "500 MB", "1.5GiB" or plain bytes; every unit is a power of 1024, as in SLURM. Throws Error, naming
/// `setting`.
std::size_t parse_size(const std::string& text, const std::string& setting);

/// Keeps HDF5 from cleaning up at exit, where it crashes after a write that failed. Call it before any other use of
/// HDF5, and before MPI_Init.
void skip_hdf5_clean_up();

/// For a program that does nothing but aitch's work. It includes the above. SIGUSR1 and SIGUSR2 then stop a call at its
/// next checkpoint, and freed memory is kept for reuse.
void take_over_process();

/// The headings under which AnnData files keep genes' symbols and ids, in lower case with only letters and digits.
std::vector<std::string> symbol_headings();
std::vector<std::string> id_headings();

/// Which of these layers of whole counts plainly has the raw ones; empty if none does.
std::string plain_layer_of_counts(std::span<const std::string> layers);

}  // namespace aitch

#pragma GCC visibility pop
