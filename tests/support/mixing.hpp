// Pipelines around an element with several inputs.
#pragma once

#include "support/rig.hpp"

namespace test {

/// A line for Rig in which input n feeds pads[n] of `element`, which is named "mix". `element` may
/// go on with what stands downstream of it.
inline std::string mixer_line(std::string element, const std::vector<std::string>& pads)
{
    element.insert(std::min(element.find(' '), element.size()), " name=mix");
    std::string line = element + " ! appsink name=out0";
    for (std::size_t index = 0; index < pads.size(); ++index)
        line += join(" queue name=in", index, " max-size-time=0 ! mix.", pads[index]);
    return line;
}

using Feeds = std::vector<std::pair<std::string, Image>>;

/// What `element` makes of one picture on each pad.
inline Image mixed(const std::string& element, const Feeds& feeds)
{
    std::vector<std::string> pads;
    for (const auto& [pad, image] : feeds)
        pads.push_back(pad);
    Rig rig(mixer_line(element, pads));
    for (int index = 0; index < int(feeds.size()); ++index)
        rig.push(feeds[index].second, {}, index);
    const std::vector<Image> frames = rig.finish();
    CHECK_EQUAL(frames.size(), 1U);
    return frames.front();
}

/// The same, on sink_0, sink_1 and so on.
inline Image stacked(const std::string& element, const std::vector<Image>& pictures)
{
    Feeds feeds;
    for (const Image& picture : pictures)
        feeds.emplace_back(join("sink_", feeds.size()), picture);
    return mixed(element, feeds);
}

} // namespace test
