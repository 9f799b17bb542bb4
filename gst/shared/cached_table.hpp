// A table for kernels that is uploaded only when it differs from the last one.
#pragma once

#include "video/recorder.hpp"

#include <cstring>

namespace ocl {

class CachedTable {
public:
    /// Null for an empty table. Tables are compared byte for byte, so T must have no padding.
    template <class T> const StorageRef& upload(Recorder& run, const std::vector<T>& entries)
    {
        const std::span<const std::byte> bytes = std::as_bytes(std::span(entries));
        if (bytes.size() != bytes_.size() ||
            (!bytes.empty() && std::memcmp(bytes.data(), bytes_.data(), bytes.size()) != 0)) {
            bytes_.assign(bytes.begin(), bytes.end());
            storage_ = bytes.empty() ? nullptr : run.table(bytes_);
        }
        return storage_;
    }

private:
    std::vector<std::byte> bytes_;
    StorageRef storage_;
};

} // namespace ocl
