// A stable radix sort of 32-bit keys and values, on the device. For one thread at a time, with one
// recorder.
#pragma once

#include "video/recorder.hpp"

namespace ocl {

struct Pairs {
    /// Blank keys and values. There may be none.
    Pairs(Recorder& run, int count);

    int count;
    StorageRef keys; // Unsigned.
    StorageRef values;
};

class RadixSort {
public:
    /// Holds the working memory for sorting `count` pairs.
    RadixSort(Recorder& run, int count);

    /// Orders that many pairs by their keys, which are below 2^bits. It takes a pass for each eight
    /// bits, and may exchange the buffers of `pairs` for its own.
    void sort(Recorder& run, Pairs& pairs, int bits = 32);

private:
    int group_;     // Work-items for each tile, which is a run of consecutive pairs.
    int tile_size_; // In pairs.
    int tiles_;
    Pairs spare_;
    StorageRef counts_;
};

} // namespace ocl
