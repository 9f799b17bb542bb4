#include "video/recorder.hpp"

#include "device/programs.hpp"
#include "video/images.hpp"
#include "video/kernels.hpp"
#include "video/packing.hpp"

#include <algorithm>

namespace ocl {
namespace {

/// Scratch memory that has lain idle for this many batches is given back.
constexpr std::uint64_t scratch_patience = 64;

const Frame* frame_of(const Argument& argument)
{
    const auto* frame = std::get_if<const Frame*>(&argument.value);
    return frame ? *frame : nullptr;
}

/// Chroma is filtered on its way between frames whose chroma lies at different places.
bool needs_smooth_chroma(const Argument& argument, std::span<const Argument> all)
{
    const Frame& frame = *frame_of(argument);
    if (frame.chroma != Chroma::automatic)
        return frame.chroma == Chroma::smooth;
    bool has_counterpart = false;
    for (const Argument& other : all) {
        if (!frame_of(other) || other.use == argument.use ||
            GST_VIDEO_INFO_IS_GRAY(&frame_of(other)->info))
            continue;
        if (same_chroma_grid(frame, *frame_of(other)))
            return false;
        has_counterpart = true;
    }
    return has_counterpart;
}

bool shares_matrix(const Frame& frame, std::span<const Argument> all)
{
    return GST_VIDEO_INFO_IS_YUV(&frame.info) &&
           std::ranges::all_of(all, [&](const Argument& argument) {
               const Frame* other = frame_of(argument);
               return !other || !GST_VIDEO_INFO_IS_YUV(&other->info) || same_matrix(frame, *other);
           });
}

std::size_t rounded_up(int count, int multiple)
{
    return std::size_t(count + multiple - 1) / multiple * multiple;
}

/// The range with a group that the kernel allows. It is a fixed one, because PoCL compiles again
/// for each size.
Range fitted(Range range, std::size_t usual_group, std::size_t largest_group)
{
    if (range.group_width == 0) {
        const int group = int(std::min(usual_group, largest_group));
        range.group_width = range.height == 1 ? group : std::min(group, 32);
        range.group_height = group / range.group_width;
    }
    while (range.oversized != Oversized::fails &&
           std::size_t(range.group_width) * range.group_height > largest_group) {
        const bool is_wide = range.group_width > range.group_height;
        int& side = is_wide ? range.group_width : range.group_height;
        int& items = is_wide ? range.width : range.height;
        if (range.oversized == Oversized::keeps_groups)
            items = (items + side - 1) / side * (side / 2);
        side /= 2;
    }
    return range;
}

} // namespace

struct Recorder::State {
    struct Scratch {
        StorageRef buffer;
        std::uint64_t last_batch;
    };

    State(Context& context, bool timed) : queues(context, timed), kernels(context) {}

    template <class... Value> void bind(const Value&... value)
    {
        kernel->setArg(argument_count++, value...);
    }

    Queues queues;
    Kernels kernels;
    std::optional<Images> images;
    std::vector<Scratch> scratch;
    std::uint64_t batch = 0;
    std::vector<std::pair<StorageRef, Use>> used;

    // The launch that is being put together.
    cl::Kernel* kernel = nullptr;
    cl_uint argument_count = 0;
    WaitList waits;
    std::vector<KernelFormat> formats;
};

Recorder::Recorder(std::shared_ptr<Context> context, bool timed)
    : context_(std::move(context)), state_(std::make_unique<State>(*context_, timed))
{
}

Recorder::~Recorder() { abandon(); }

void Recorder::call_before_builds(std::function<void(bool is_cached)> callback)
{
    state_->kernels.before_build = [this, callback = std::move(callback)](bool is_cached) {
        // PoCL finishes compiling a kernel when it runs, so earlier builds may still be under way.
        if (traits().is_cpu)
            state_->queues.after_launches().finish();
        callback(is_cached);
    };
}

void Recorder::build_side_by_side(const std::function<void()>& body,
                                  const std::function<void()>& undo)
{
    std::exception_ptr failure;
    state_->kernels.start_dry_run();
    try {
        body();
    } catch (...) {
        failure = std::current_exception();
    }
    // After launches were left out, only the second run shows whether a failure is real.
    if (const std::unique_ptr<ParallelBuild> builds = state_->kernels.end_dry_run()) {
        submit();
        undo();
        body();
    } else if (failure) {
        std::rethrow_exception(failure);
    }
    context_->programs().save_in_background();
}

Range Recorder::blocks(int width, int rows) const
{
    return {traits().is_cpu ? 1 : (width + traits().lanes - 1) / traits().lanes, rows};
}

void Recorder::use(const StorageRef& buffer, Use how)
{
    auto& used = state_->used;
    const auto earlier = std::ranges::find(used, buffer, &std::pair<StorageRef, Use>::first);
    if (earlier != used.end() && (earlier->second == Use::write || how == Use::read))
        return;
    if (earlier == used.end())
        used.emplace_back(buffer, how);
    else
        earlier->second = how;
    buffer->prepare(how, state_->queues, state_->waits);
}

const cl::CommandQueue& Recorder::queue_for(const StorageRef& buffer, Use how, WaitList& waits)
{
    state_->waits.clear();
    use(buffer, how);
    waits.insert(waits.end(), state_->waits.begin(), state_->waits.end());
    return state_->queues.after_launches();
}

void Recorder::bind_frame(const Frame& frame, const KernelLayout& layout, Use how, bool as_images)
{
    State& state = *state_;
    state.bind(layout);
    cl_mem memory = nullptr;
    for (int plane = 0; plane < int(frame.planes.size()); ++plane) {
        if (plane < frame.plane_count()) {
            const StorageRef& storage = frame.planes[plane].storage;
            use(storage, how);
            memory =
                as_images ? state.images->view(frame, plane, state.waits)() : storage->handle()();
        } else if (!as_images) {
            memory = nullptr; // NVIDIA's driver spends time on each buffer that a launch names.
        }
        state.bind(sizeof(cl_mem), &memory);
    }
}

void Recorder::launch_with(const Kernel& kernel, Range range, std::span<const Argument> arguments)
{
    State& state = *state_;
    if (access_ == Access::image && !state.images)
        state.images.emplace(*context_, state.queues);

    // Buffers measured faster than images on every device, so `automatic` means buffers.
    bool reads_images = access_ == Access::image;
    bool reads_frames = false;
    bool aligned = true;
    bool smooth = false;
    state.formats.clear();
    for (const Argument& argument : arguments) {
        if (const Frame* frame = frame_of(argument)) {
            KernelFormat& format =
                state.formats.emplace_back(*frame, needs_smooth_chroma(argument, arguments));
            format.shares_matrix = shares_matrix(*frame, arguments);
            smooth |= format.smooth != 0;
            aligned &= is_aligned(*frame, traits().lanes);
            if (argument.use == Use::read) {
                reads_frames = true;
                reads_images = reads_images && state.images->can_view(*frame);
            }
        }
    }
    reads_images &= reads_frames;

    Kernels::Built* built = state.kernels.get(kernel, state.formats, reads_images);
    if (!built)
        return;
    state.kernel = &built->kernel;
    state.argument_count = 0;
    state.waits.clear();
    for (const Argument& argument : arguments) {
        if (const Frame* frame = frame_of(argument)) {
            KernelLayout layout(*frame);
            layout.aligned = aligned;
            layout.margin = smooth ? 3 : 0;
            bind_frame(*frame, layout, argument.use, reads_images && argument.use == Use::read);
        } else if (const auto* pointer = std::get_if<const StorageRef*>(&argument.value)) {
            const StorageRef& buffer = **pointer;
            if (buffer)
                use(buffer, argument.use);
            cl_mem memory = buffer ? buffer->handle()() : nullptr;
            state.bind(sizeof(cl_mem), &memory);
        } else if (const auto* bytes = std::get_if<Argument::Bytes>(&argument.value)) {
            state.bind(bytes->size, bytes->data);
        } else if (const auto* number = std::get_if<float>(&argument.value)) {
            state.bind(*number);
        } else {
            state.bind(std::get<int>(argument.value));
        }
    }

    range = fitted(range, traits().is_cpu ? 1 : 128, built->largest_group);
    state.queues.launch(
        built->kernel,
        {rounded_up(range.width, range.group_width), rounded_up(range.height, range.group_height)},
        {std::size_t(range.group_width), std::size_t(range.group_height)}, state.waits);
    if (state.images)
        state.images->recycle();
}

void Recorder::copy(const Frame& in, const Frame& out)
{
    const bool is_packed = packing_of(*out.info.finfo).has_value();
    const Frame target = is_packed ? working_frame_for(*this, out) : out;
    if (in.fields().size() != target.fields().size())
        draw({"core/copy"}, target, in);
    else
        for (const FieldPair& field : field_pairs(in, target))
            draw({"core/copy"}, field.out, field.in);
    if (is_packed)
        pack(*this, target, out);
}

StorageRef Recorder::scratch(std::size_t bytes)
{
    auto& pool = state_->scratch;
    auto found = std::ranges::find_if(pool, [&](const State::Scratch& entry) {
        return entry.buffer->size() == bytes && entry.buffer.use_count() == 1;
    });
    if (found == pool.end())
        found = pool.insert(found, {context_->allocate(bytes), 0});
    found->last_batch = state_->batch;
    found->buffer->discard();
    return found->buffer;
}

Frame Recorder::scratch(const GstVideoInfo& info)
{
    const GstVideoInfo aligned = with_aligned_rows(info);
    return Frame::over(scratch(aligned.size), aligned);
}

SharedFence Recorder::submit()
{
    State& state = *state_;
    if (state.used.empty())
        return nullptr;

    SharedFence fence = state.queues.fence_launches();
    for (const auto& [buffer, how] : state.used)
        buffer->note(how, fence);
    state.used.clear();

    ++state.batch;
    std::erase_if(state.scratch, [&](const State::Scratch& entry) {
        return state.batch - entry.last_batch > scratch_patience && entry.buffer.use_count() == 1;
    });
    return fence;
}

SharedFence Recorder::start_download(const StorageRef& buffer)
{
    if (state_->kernels.leaves_launches_out()) {
        buffer->discard();
        std::ranges::fill(Mapped<std::byte>(buffer), std::byte{});
    }
    return buffer->start_download(state_->queues);
}

void Recorder::abandon() noexcept
{
    state_->queues.settle();
    state_->used.clear();
}

void Recorder::trim()
{
    state_->scratch.clear();
    state_->images.reset();
}

std::function<Durations()> Recorder::take_timer()
{
    auto timed = state_->queues.take_timed_events();
    if (timed.empty())
        return nullptr;
    return [events = std::move(timed)] {
        Durations sums{};
        for (const auto& [stage, event] : events) {
            event.wait();
            double& sum = stage == Stage::upload   ? sums.upload
                          : stage == Stage::kernel ? sums.kernel
                                                   : sums.download;
            sum += double(event.getProfilingInfo<CL_PROFILING_COMMAND_END>() -
                          event.getProfilingInfo<CL_PROFILING_COMMAND_START>()) /
                   1000;
        }
        return sums;
    };
}

} // namespace ocl
