#include "memory/import_check.hpp"

#include <cstring>
#include <numeric>

namespace ocl {
namespace {

/// Few enough for uncached memory, where each takes the host about 100 ns.
constexpr std::size_t most_words = 4096;
constexpr std::size_t word_size = sizeof(std::uint32_t);

/// Replaces those of `words` that lie in the memory by what the host sees there. Memory that the
/// host cannot read leaves them as they are, since it could not be copied either.
void read_on_host(GstMemory* memory, std::size_t step, std::span<std::uint32_t> words)
{
    GstMapInfo map;
    if (!gst_memory_map(memory, &map, GST_MAP_READ))
        return;
    for (std::size_t index = 0; index < words.size(); ++index)
        if (const std::size_t start = index * step * word_size;
            start >= memory->offset && start + word_size <= memory->offset + map.size)
            std::memcpy(&words[index], map.data + (start - memory->offset), word_size);
    gst_memory_unmap(memory, &map);
}

} // namespace

/// A kernel writes `words` to the storage, or reads as many from it. Only kernels may use some
/// imports, and it is their view that matters.
ImportCheck::Words ImportCheck::move_words(const StorageRef& storage, Use use, int step,
                                           const Words& words)
{
    if (!run_)
        run_ = std::make_unique<Recorder>(storage->context().shared_from_this());
    const StorageRef table = run_->table(words);
    const int count = int(words.size());
    if (use == Use::write)
        run_->launch({"core/copy_words"}, {count}, into(storage), step, table, 1, count);
    else
        run_->launch({"core/copy_words"}, {count}, into(table), 1, storage, step, count);
    run_->submit()->wait();
    const Mapped<const std::uint32_t> moved(table);
    return {moved.begin(), moved.end()};
}

bool ImportCheck::passes(GstMemory* memory, const StorageRef& storage, Use use)
{
    const std::size_t all_words = (memory->offset + memory->size) / word_size;
    if (checks_left_ == 0 || all_words == 0)
        return true;

    // An odd step does not keep to one column of the picture.
    const std::size_t step = all_words / most_words | 1U;
    Words pattern((all_words + step - 1) / step);
    std::iota(pattern.begin(), pattern.end(), std::uint32_t(checks_left_) << 24U);
    const Words by_kernel = move_words(storage, use, int(step), pattern);
    Words by_host = by_kernel;
    read_on_host(memory, step, by_host);
    if (by_host != by_kernel)
        return false;

    const auto [earlier, is_first] = seen_.emplace(storage.get(), by_host);
    checks_left_ = !is_first && earlier->second != by_host ? 0 : checks_left_ - 1;
    if (checks_left_ == 0) {
        run_.reset();
        seen_.clear();
    }
    return true;
}

} // namespace ocl
