#include "support/motion.hpp"

#include <fstream>
#include <utility>

namespace test {
namespace {

/// From -0.5 to 0.5.
double random_at(int x, int y, int seed)
{
    std::uint32_t bits = x * 0x9E3779B1U + y * 0x85EBCA77U + seed * 0xC2B2AE3DU;
    bits = (bits ^ bits >> 15) * 0x2C1B3C6DU;
    bits = (bits ^ bits >> 12) * 0x297A2D39U;
    return (bits ^ bits >> 15) / 0x1p32 - 0.5;
}

double smooth_noise(double x, double y, int seed)
{
    const auto ease = [](double t) { return t * t * (3 - 2 * t); };
    const int column = int(std::floor(x));
    const int row = int(std::floor(y));
    const double across = ease(x - column);
    const auto along = [&](int at) {
        return (1 - across) * random_at(column, at, seed) +
               across * random_at(column + 1, at, seed);
    };
    const double down = ease(y - row);
    return (1 - down) * along(row) + down * along(row + 1);
}

std::vector<float> floats_of(GstBuffer* buffer, std::size_t count)
{
    CHECK_EQUAL(gst_buffer_get_size(buffer), count * sizeof(float));
    std::vector<float> floats(count);
    CHECK(gst_buffer_extract(buffer, 0, floats.data(), count * sizeof(float)) ==
          count * sizeof(float));
    return floats;
}

} // namespace

double landscape(double x, double y, int seed)
{
    double sum = 0.5;
    for (const int size : {4, 11, 29, 71})
        sum += 0.2 * smooth_noise(x / size, y / size, 100 * seed + size);
    return sum;
}

Image grey_picture(const std::string& caps, const std::function<double(int, int)>& level)
{
    return Image::paint(caps, [&](int x, int y) {
        const double value = std::clamp(level(x, y), 0.0, 1.0);
        return Colour{value, value, value, 1};
    });
}

ReportedFlow::ReportedFlow(GstBuffer* frame) : GstOclFlow{}
{
    CHECK(gst_ocl_flow_get(frame, this));
    pairs = floats_of(std::exchange(flow, nullptr), std::size_t{2} * width * height);
    confidences = floats_of(std::exchange(confidence, nullptr), std::size_t{1} * width * height);
}

Vector ReportedFlow::at(int x, int y) const
{
    const std::size_t index = 2 * (std::size_t(y) * width + x);
    return {pairs[index], pairs[index + 1]};
}

double ReportedFlow::error(const Motion& truth, const std::function<bool(int, int)>& counts) const
{
    double sum = 0;
    int count = 0;
    for (int y = 0; y < height; ++y)
        for (int x = 0; x < width; ++x)
            if (!counts || counts(x, y)) {
                const auto [u, v] = at(x, y);
                const auto [true_u, true_v] = truth(x, y);
                sum += std::hypot(u - true_u, v - true_v);
                ++count;
            }
    return sum / count;
}

double ReportedFlow::error(Vector truth) const
{
    return error([&](int, int) { return truth; });
}

std::vector<ReportedFlow> flows_of(const std::string& line, const std::vector<Image>& frames)
{
    Rig rig(line);
    std::vector<ReportedFlow> flows;
    for (const Image& frame : frames) {
        rig.push(frame);
        flows.emplace_back(gst_sample_get_buffer(rig.pull_sample().get()));
    }
    return flows;
}

void claim_shift(GstBuffer* frame, int width, int height, double shift)
{
    const std::vector pairs(std::size_t(width) * height, std::array{float(shift), 0.0F});
    const Owned<GstBuffer> vectors(
        gst_buffer_new_memdup(pairs.data(), pairs.size() * sizeof pairs[0]));
    GstCustomMeta* meta = gst_buffer_add_custom_meta(frame, GST_OCL_FLOW_META_NAME);
    gst_structure_set(gst_custom_meta_get_structure(meta), "flow", GST_TYPE_BUFFER, vectors.get(),
                      "width", G_TYPE_INT, width, "height", G_TYPE_INT, height, nullptr);
}

std::string flo_file(int width, int height, const Motion& motion, const std::string& name)
{
    std::string path = temporary_file(name);
    std::ofstream file(path, std::ios::binary);
    const auto put = [&](auto value) {
        file.write(reinterpret_cast<const char*>(&value), sizeof value);
    };
    put(202021.25F);
    put(width);
    put(height);
    for (int y = 0; y < height; ++y)
        for (int x = 0; x < width; ++x)
            for (const double part : motion(x, y))
                put(float(part));
    return path;
}

} // namespace test
