// oclconvolve: a user's matrix, or the magnitude of a pair.
#include "element/effect.hpp"
#include "filters/border.hpp"
#include "plugin.hpp"
#include "shared/loaded.hpp"
#include "shared/parsing.hpp"

#include <algorithm>

namespace ocl {
namespace {

struct ConvolveSettings {
    std::string matrix;
    double gain = 0;
    double bias = 0;
    Border border = Border::replicate;
};

/// What gain divides by: the sum, or where that is about 0 the sum of the positive weights.
double norm_of(const WeightMatrix& matrix)
{
    double sum = 0;
    double positive = 0;
    for (const float weight : matrix.weights) {
        sum += weight;
        positive += std::max(weight, 0.0F);
    }
    return std::abs(sum) > 1e-4 * positive + 1e-20 ? sum : std::max(positive, 1e-20);
}

std::vector<WeightMatrix> matrices_of(const std::string& text)
{
    return parse_matrices(text.empty() ? "1" : text);
}

class Convolve : public Effect<ConvolveSettings> {
    bool is_idle(const GstVideoInfo& /*in*/, const GstVideoInfo& /*out*/) const override
    {
        return settings.matrix.empty() && settings.gain == 0 && settings.bias == 0;
    }

    void check_settings() const override { matrices_of(settings.matrix); }

    void analyse(FrameContext& frame) override
    {
        reloader_.follow(frame.stream(), "matrix", settings.matrix, [&] {
            matrices_ = matrices_of(settings.matrix);
            weights_ = nullptr;
        });
    }

    void load(Recorder& run)
    {
        if (matrices_.empty()) // A warm-up in the background has no frames to analyse.
            matrices_ = matrices_of(settings.matrix);
        const double norm = std::max(norm_of(matrices_.front()), norm_of(matrices_.back()),
                                     [](double a, double b) { return std::abs(a) < std::abs(b); });
        const double gain = settings.gain != 0 ? settings.gain : 1 / norm;
        std::vector<float> weights;
        totals_ = {};
        for (std::size_t index = 0; index < matrices_.size(); ++index)
            for (const float weight : matrices_[index].weights)
                totals_[index] += weights.emplace_back(gain * weight);
        is_mean_ = std::ranges::min(weights) >= 0 && std::abs(totals_[0] - 1) < 1e-4;
        weights_ = run.table(weights);
        loaded_gain_ = settings.gain;
    }

    void process(Recorder& run, const Frame& in, const Frame& out) override
    {
        if (!weights_ || settings.gain != loaded_gain_)
            load(run);
        const Kernel kernel{"filters/convolve",
                            {{"ROWS", matrices_[0].rows},
                             {"COLUMNS", matrices_[0].columns},
                             {"PAIR", matrices_.size() == 2},
                             {"ZERO_BORDER", settings.border == Border::zero}}};
        run.draw(kernel, out, in, weights_, totals_, settings.bias, is_mean_ && settings.bias == 0);
    }

    Reloader<std::string> reloader_;
    double loaded_gain_ = 0;
    std::vector<WeightMatrix> matrices_;
    StorageRef weights_;
    std::array<float, 2> totals_{};
    bool is_mean_ = false;
};

bool register_convolve(GstPlugin* plugin)
{
    using S = ConvolveSettings;
    return register_filter<Convolve>(
        plugin,
        {.name = "oclconvolve",
         .title = "OpenCL convolution",
         .description = "Filters the picture with a matrix, or with the magnitude of a pair",
         .properties = {
             text(&S::matrix, "matrix",
                  "Up to 9x9 weights, with ';' between rows and '|' between the two of a pair"),
             number(&S::gain, "gain", "Scales the weights; 0 normalises them", -1000, 1000),
             number(&S::bias, "bias", "Added to the result, as a fraction of full scale", -1, 1),
             border_property(&S::border),
         }});
}

const Registration registration(register_convolve);

} // namespace
} // namespace ocl
