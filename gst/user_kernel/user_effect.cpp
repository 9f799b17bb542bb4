#include "user_kernel/user_effect.hpp"

#include "user_kernel/user_kernel.hpp"

namespace ocl {
namespace {

/// A frame's size and depth as packed RGBA, which is what copies to and from an image take.
GstVideoInfo as_rgba(const Frame& frame, bool is_deep)
{
    GstVideoInfo info;
    gst_video_info_set_format(&info, is_deep ? GST_VIDEO_FORMAT_RGBA64_LE : GST_VIDEO_FORMAT_RGBA,
                              frame.width, frame.height);
    // RGB takes its luma weights from these.
    info.colorimetry.primaries = frame.info.colorimetry.primaries;
    info.colorimetry.transfer = frame.info.colorimetry.transfer;
    return info;
}

/// `frame` if it is already laid out as `rgba`, else a scratch frame that is.
Frame staged(Recorder& run, const Frame& frame, const GstVideoInfo& rgba)
{
    const bool fits = frame.info.finfo == rgba.finfo && frame.planes[0].stride == rgba.stride[0] &&
                      frame.info.colorimetry.range == rgba.colorimetry.range &&
                      !frame.planes[0].storage->is_for_kernels_only();
    return fits ? frame : Frame::over(run.scratch(rgba.size), rgba);
}

constexpr std::array<std::size_t, 3> origin{};

/// An image that is made anew when the size or depth changes.
struct Canvas {
    bool fits(const GstVideoInfo& rgba) const
    {
        return image() && gst_video_info_is_equal(&info, &rgba);
    }

    const cl::Image2D& fit(Context& context, const GstVideoInfo& rgba, cl_mem_flags access)
    {
        if (fits(rgba))
            return image;
        const cl::Device& device = context.device_handle();
        if (!device.getInfo<CL_DEVICE_IMAGE_SUPPORT>() ||
            std::size_t(rgba.width) > device.getInfo<CL_DEVICE_IMAGE2D_MAX_WIDTH>() ||
            std::size_t(rgba.height) > device.getInfo<CL_DEVICE_IMAGE2D_MAX_HEIGHT>())
            throw Error(Error::Kind::format, "The device has no images of this size. Scale the "
                                             "video down, or choose another `device`.");
        context.check_size(rgba.size);
        ++context.counters().allocations;
        const cl_channel_type type = rgba.finfo->bits > 8 ? CL_UNORM_INT16 : CL_UNORM_INT8;
        image = cl::Image2D(context.handle(), access, {CL_RGBA, type}, rgba.width, rgba.height);
        info = rgba;
        return image;
    }

    std::array<std::size_t, 3> region() const
    {
        return {std::size_t(info.width), std::size_t(info.height), 1};
    }

    void fill_with_black(const cl::CommandQueue& queue) const
    {
        queue.enqueueFillImage(image, cl_float4{{0, 0, 0, 1}}, origin, region());
    }

    cl::Image2D image;
    GstVideoInfo info{};
};

/// Each field of interlaced video has its own.
struct FieldMemory {
    Canvas source, destination, previous, feedback;
    StorageRef state;
    bool has_previous = false;
};

using Role = UserKernel::Role;

} // namespace

struct UserEffect::State {
    std::shared_ptr<UserKernel> newest, running;
    std::array<FieldMemory, 2> fields;
    std::size_t state_size = 0;
    Canvas blank;

    /// PoCL fills an image pixel by pixel, which takes several times as long as copying one.
    void clear(Context& context, const cl::CommandQueue& queue, const Canvas& canvas)
    {
        if (!context.traits().is_cpu)
            return canvas.fill_with_black(queue);
        if (!blank.fits(canvas.info)) {
            blank.fit(context, canvas.info, CL_MEM_READ_ONLY);
            blank.fill_with_black(queue);
        }
        queue.enqueueCopyImage(blank.image, canvas.image, origin, origin, canvas.region());
    }

    void drop_states()
    {
        for (FieldMemory& field : fields)
            field.state = nullptr;
    }
};

UserEffect::UserEffect() : state_(std::make_unique<State>()) {}

UserEffect::~UserEffect() = default;

void UserEffect::build(Context& context, const UserSource& source, const std::string& entry)
{
    state_->newest = std::make_shared<UserKernel>(context, source, entry);
}

void UserEffect::set_arguments(std::string_view text)
{
    state_->newest->set_arguments(text);
    // New code may lay its state out differently.
    if (std::exchange(state_->running, state_->newest) != state_->newest)
        state_->drop_states();
}

bool UserEffect::is_ready() const { return state_->running != nullptr; }

void UserEffect::set_state_size(std::size_t bytes)
{
    if (std::exchange(state_->state_size, bytes) != bytes)
        state_->drop_states();
}

void UserEffect::forget_history()
{
    state_->drop_states();
    for (FieldMemory& field : state_->fields)
        field.has_previous = false;
}

void UserEffect::apply(Recorder& run, const Frame& in, const Frame& out, int margin, double time,
                       std::int64_t frame)
{
    UserKernel& kernel = *state_->running;
    auto& [source, destination, previous, feedback, state, has_previous] =
        state_->fields[out.field == Field::bottom];
    // At 8 bits, feedback that fades slowly would be rounded back to where it was.
    const bool feeds_back = kernel.takes(Role::feedback);
    const bool is_deep = in.info.finfo->bits > 8 || out.info.finfo->bits > 8 || feeds_back;
    const bool looks_back = has_previous && kernel.takes(Role::previous);
    if (looks_back)
        std::swap(source, previous);
    if (feeds_back)
        std::swap(destination, feedback);
    if (feeds_back && !has_previous)
        feedback.fit(run.context(), as_rgba(out, is_deep), CL_MEM_READ_WRITE);
    source.fit(run.context(), as_rgba(in, is_deep), CL_MEM_READ_ONLY);
    destination.fit(run.context(), as_rgba(out, is_deep), CL_MEM_READ_WRITE);
    if (kernel.takes(Role::state) && !state) {
        state = run.context().allocate(state_->state_size);
        state->discard_to_zeros();
    }

    // On one grid, chroma that is repeated and then averaged comes through a plain copy unchanged.
    Frame first = in;
    Frame last = out;
    if (in.width == out.width && in.height == out.height && same_chroma_grid(in, out))
        first.chroma = last.chroma = Chroma::repeat;
    const Frame before = staged(run, first, source.info);
    const Frame after = staged(run, last, destination.info);
    const Plane& input = before.planes[0];
    const Plane& output = after.planes[0];
    if (input.storage != in.planes[0].storage)
        run.copy(first, before);

    std::vector<cl::Event> waits;
    run.queue_for(input.storage, Use::read, waits);
    if (state)
        run.queue_for(state, Use::write, waits);
    const cl::CommandQueue& queue = run.queue_for(output.storage, Use::write, waits);
    queue.enqueueCopyBufferToImage(input.storage->handle(), source.image, input.offset, origin,
                                   source.region(), &waits);
    state_->clear(run.context(), queue, destination);
    if (feeds_back && !has_previous)
        feedback.fill_with_black(queue);
    if (std::min(out.width, out.height) > 2 * margin) {
        const std::size_t width = out.width - 2 * margin;
        const std::size_t height = out.height - 2 * margin;
        const cl::Buffer buffer = state ? state->handle() : cl::Buffer();
        const UserKernel::Memories memories{source.image, destination.image,
                                            looks_back ? previous.image : source.image,
                                            feedback.image, buffer};
        queue.enqueueNDRangeKernel(kernel.bind(memories, time, frame), cl::NullRange,
                                   {width, height}, kernel.group_for(width, height));
    }
    queue.enqueueCopyImageToBuffer(destination.image, output.storage->handle(), origin,
                                   destination.region(), output.offset);
    has_previous = true;

    if (output.storage != out.planes[0].storage)
        run.copy(after, last);
}

} // namespace ocl
