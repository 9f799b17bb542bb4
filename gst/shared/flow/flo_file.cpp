#include "shared/flow/flo_file.hpp"

#include "shared/loaded.hpp"
#include "video/format.hpp"

#include <bit>
#include <cerrno>
#include <filesystem>
#include <fstream>

namespace ocl {
namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::array<char, 4> flo_tag{'P', 'I', 'E', 'H'};

struct Header {
    std::array<char, 4> tag;
    std::int32_t width;
    std::int32_t height;
};

Error file_error(const std::string& failed_to, const std::string& path, const std::string& reason)
{
    return {Error::Kind::file,
            "Cannot " + failed_to + " the flow file \"" + path + "\": " + reason + "."};
}

} // namespace

FloFile read_flo(const std::string& path)
{
    std::ifstream file = open_input_file(path);
    const std::uintmax_t size = std::filesystem::file_size(path);

    Header header{};
    if (!file.read(reinterpret_cast<char*>(&header), sizeof header) || header.tag != flo_tag)
        throw file_error("use", path,
                         "it does not start with the header of a Middlebury .flo file");
    const std::string claim =
        "its header says " + std::to_string(header.width) + "x" + std::to_string(header.height);
    if (std::min(header.width, header.height) < 1 ||
        std::max(header.width, header.height) > largest_side)
        throw file_error("use", path,
                         claim + ", and a side must be from 1 to " + std::to_string(largest_side));
    const std::size_t count = std::size_t{2} * header.width * header.height;
    const std::size_t wanted = sizeof header + count * sizeof(float);
    if (size != wanted)
        throw file_error("use", path,
                         claim + ", which takes " + std::to_string(wanted) + " bytes, but it has " +
                             std::to_string(size));

    FloFile flo{header.width, header.height, std::vector<float>(count)};
    if (!file.read(reinterpret_cast<char*>(flo.pairs.data()),
                   std::streamsize(count * sizeof(float))))
        throw file_error("read", path, "it ends early");
    return flo;
}

void write_flo(const std::string& path, int width, int height, std::span<const float> pairs)
{
    const Header header{flo_tag, width, height};
    std::ofstream file(path, std::ios::binary);
    file.write(reinterpret_cast<const char*>(&header), sizeof header);
    file.write(reinterpret_cast<const char*>(pairs.data()), std::streamsize(pairs.size_bytes()));
    if (file)
        file.close();
    if (!file)
        throw file_error("write", path, g_strerror(errno));
}

std::string numbered_path(const std::string& pattern, std::uint64_t index)
{
    // Text, then perhaps one number with a width of up to two digits, then text.
    static GRegex* const form =
        g_regex_new(R"(\A((?:[^%]|%%)*+)(?:%(0?)([1-9]\d?)?([diu]))?((?:[^%]|%%)*+)\z)",
                    G_REGEX_RAW, {}, nullptr);
    g_autoptr(GMatchInfo) match = nullptr;
    if (!g_regex_match(form, pattern.c_str(), {}, &match))
        throw Error(Error::Kind::settings,
                    "The location \"" + pattern +
                        "\" is not a valid pattern. It may hold one %d or %05d for the frame's "
                        "number, and %% for a percent sign.");
    const auto part = [&](int group) {
        g_autofree char* text = g_match_info_fetch(match, group);
        std::string plain = text;
        for (auto at = plain.find('%'); at != std::string::npos; at = plain.find('%', at + 1))
            plain.erase(at, 1);
        return plain;
    };

    std::string number = part(4).empty() ? "" : std::to_string(index);
    const std::size_t width = part(3).empty() ? 0 : std::stoul(part(3));
    number.insert(0, width - std::min(width, number.size()), part(2).empty() ? ' ' : '0');
    return part(1) + number + part(5);
}

} // namespace ocl
