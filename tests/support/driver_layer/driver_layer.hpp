// What the parts of this layer share. See ../imitation.hpp.
#pragma once

#include "../imitation.hpp"
#include "../layer.hpp"

#include <memory>
#include <mutex>
#include <string_view>
#include <vector>

namespace test {

extern Imitation imitation;

bool imitates(std::string_view name);

/// Ends the process if a rule of the driver is broken.
void demand(bool condition, const char* rule);

struct BufferRecord {
    using Bytes = std::shared_ptr<std::vector<unsigned char>>;
    struct Map {
        void* address;
        std::size_t offset;
        bool writes;
        Bytes shadow; // What `address` points to, unless that is the buffer itself.
    };

    std::mutex mutex;
    std::vector<Map> maps;
    Bytes last_shadow; // Kept, so that the next map has another address.
    bool is_for_kernels_only = false;
    bool needs_acquiring = false;
    int acquisitions = 0;
    std::shared_ptr<void> import; // Released with the buffer.
};

/// Starts a record that lasts as long as the buffer.
BufferRecord& add_record(cl_mem buffer);

/// Null for anything but a buffer.
BufferRecord* find_record(cl_mem buffer);

void hook_buffers();
void hook_imports();

} // namespace test
