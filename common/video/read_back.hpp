// A result that the host works out from what kernels have written, once that has been downloaded.
#pragma once

#include "video/recorder.hpp"

namespace ocl {

template <class T> struct ReadBack {
    /// The same download, with its result passed through `function`.
    template <class Function> auto then(Function function) const
    {
        using Result = std::invoke_result_t<Function, T>;
        return ReadBack<Result>{fence, [get = get, function] { return function(get()); }};
    }

    SharedFence fence;      // Once it has passed, or if it is null, get() does not wait.
    std::function<T()> get; // For the thread that may use the recorder.
};

/// A result that has nothing to wait for.
template <class T> ReadBack<T> already_read(T value)
{
    return {nullptr, [value = std::move(value)] { return value; }};
}

/// Submits `run`, and starts to download `buffer`. `interpret` is given its contents as a span.
template <class Element, class Function>
auto read_back(Recorder& run, const StorageRef& buffer, Function interpret)
{
    using Result = std::invoke_result_t<Function, std::span<const Element>>;
    run.submit();
    return ReadBack<Result>{run.start_download(buffer), [buffer, interpret] {
                                return interpret(Mapped<const Element>(buffer));
                            }};
}

} // namespace ocl
