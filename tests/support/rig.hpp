// A real pipeline that a test feeds and empties by hand.
#pragma once

#include "device/context.hpp"
#include "support/check.hpp"
#include "support/image.hpp"

#include <deque>

namespace test {

constexpr GstClockTime frame_time = GST_SECOND / 30;

class Rig {
public:
    /// `line` is as for gst-launch-1.0. Its inputs are the elements named in0, in1, ..., and its
    /// outputs appsinks named out0, out1, ... A line with none named in0 is fed at its first
    /// element, unless that is a source, and one with no out0 gets that at its end. `before_start`
    /// sees it in NULL.
    explicit Rig(const std::string& line, const std::function<void(Rig&)>& before_start = {});
    ~Rig();

    GstElement* pipeline() const { return pipeline_.get(); }
    GstElement* element(const std::string& name) const;
    GstPad* source_pad(int input = 0) const { return inputs_.at(input).pad.get(); }

    /// The context of the first of our elements after an input.
    ocl::Context& context(int input = 0) const;

    /// Sends caps if they are new. A buffer with no timestamp gets the next at its caps' rate.
    GstFlowReturn push(const std::string& caps, Owned<GstBuffer> buffer, int input = 0);
    GstFlowReturn push(const Image& image, const Layout& layout = {}, int input = 0);
    void set_caps(const std::string& caps, int input = 0);

    /// A buffer with this picture, from the pool that the input offers upstream.
    Owned<GstBuffer> pooled(const Image& image, int input = 0);

    /// What a flushing seek does, on every input.
    void seek(GstClockTime time);
    void end(int input);

    /// Waits for the next frame. Null at the end of the stream; an error on the bus fails the test.
    Owned<GstSample> pull_sample(int output = 0);
    Image pull(int output = 0);

    /// Ends every input, and gives the frames that have not been pulled.
    std::vector<Image> finish(int output = 0);

    /// The text of each message of this type so far: for an error or a warning, with its debug
    /// text.
    std::vector<std::string> messages(GstMessageType type);

private:
    struct Input {
        Owned<GstPad> pad;
        std::string caps;
        Owned<GstBufferPool> pool;
        GstClockTime next_time = 0;
        bool has_ended = false;
    };

    Owned<GstElement> pipeline_;
    std::deque<Input> inputs_;
    std::vector<Owned<GstMessage>> seen_;
};

Image image_of(GstSample* sample);

/// The frames that `line` makes of these, through to the end of the stream.
std::vector<Image> run(const std::string& line, const std::vector<Image>& frames,
                       const Layout& layout = {});
Image run(const std::string& line, const Image& frame, const Layout& layout = {});

/// Runs a whole pipeline, sources and sinks included, to its end. Gives the first error, or "".
std::string launch(const std::string& line);

struct Output {
    bool succeeded;
    std::string text; // Standard output and error.
};

Output shell(const std::string& command);

bool contains(const std::string& text, const std::string& part);

} // namespace test
