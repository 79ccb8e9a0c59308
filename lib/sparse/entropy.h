// SPDX-License-Identifier: GPL-3.0-or-later
// Whole numbers to bytes and back. Every probability is an integer, so all machines agree.
#pragma once

#include <cstdint>
#include <memory>
#include <stdexcept>
#include <vector>

namespace draco {
struct AnsDecoder;
}

namespace gr::sparseais::sparse {

using Bytes = std::vector<std::uint8_t>;

/// Throws std::invalid_argument unless `holds`.
inline void require_intact(bool holds)
{
    if (!holds)
        throw std::invalid_argument("a sparse code is damaged");
}

/// Writes or reads. Each call takes the value to write and gives the value read, or when writing
/// the same value again, so one function states a syntax for both directions.
class Coder {
public:
    /// Writes.
    Coder();
    /// Reads `bytes`, which must outlive it. Reading past their end throws.
    explicit Coder(const Bytes& bytes);
    ~Coder();

    /// `chance_false` is in 256ths.
    bool flag(bool value, int chance_false = 128);
    int bits(int value, int width);
    /// From 0 to below 2^28, cheapest below 2^`order`.
    int natural(int value, int order);
    int integer(int value, int order);
    /// Cheapest for a rounded normal variable whose variance is `variance_db`, at most 140.
    int gaussian(int value, int variance_db);

    /// What was written.
    Bytes finish() const;
    /// Throws unless what was read is exactly what the bytes held.
    void require_end();

private:
    std::unique_ptr<draco::AnsDecoder> reader_;
    /// rANS is a stack, so the writer keeps each decision and codes them last to first.
    std::vector<std::uint16_t> decisions_;
};

} // namespace gr::sparseais::sparse
