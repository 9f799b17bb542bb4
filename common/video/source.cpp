#include "video/source.hpp"

#include "device/error.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

namespace ocl {
namespace {

std::mutex files_mutex;

std::vector<EmbeddedFile>& known_files()
{
    static std::vector<EmbeddedFile> files(library_kernels().begin(), library_kernels().end());
    return files;
}

std::string_view embedded(std::string_view path)
{
    const std::scoped_lock lock(files_mutex);
    const auto found = std::ranges::find(known_files(), path, &EmbeddedFile::path);
    if (found == known_files().end())
        throw Error(Error::Kind::build, "There is no kernel file " + std::string(path) + ".");
    return found->text;
}

/// Replaces each #include line by its file: once, unless that says `#pragma repeatable`.
void expand(std::string_view path, std::string_view text, std::set<std::string_view>& seen,
            std::string& output)
{
    constexpr std::string_view directive = "#include \"";
    if (!seen.insert(path).second && text.find("\n#pragma repeatable") == std::string_view::npos)
        return;

    const auto mark = [&](int line) {
        output += "#line " + std::to_string(line) + " \"" + std::string(path) + "\"\n";
    };
    mark(1);
    for (int number = 1; !text.empty(); ++number) {
        const std::string_view line = text.substr(0, text.find('\n'));
        text.remove_prefix(std::min(line.size() + 1, text.size()));
        if (line.starts_with(directive)) {
            const auto name = line.substr(directive.size(), line.rfind('"') - directive.size());
            expand(name, embedded(name), seen, output);
            mark(number + 1);
        } else {
            output.append(line).push_back('\n');
        }
    }
}

/// The first group of each match.
std::vector<std::string> find_all(const std::string& pattern, std::string_view text)
{
    g_autoptr(GRegex) regex = g_regex_new(pattern.c_str(), {}, {}, nullptr);
    g_autoptr(GMatchInfo) match = nullptr;
    std::vector<std::string> groups;
    g_regex_match_full(regex, text.data(), gssize(text.size()), 0, {}, &match, nullptr);
    for (; g_match_info_matches(match); g_match_info_next(match, nullptr)) {
        g_autofree char* group = g_match_info_fetch(match, 1);
        groups.emplace_back(group);
    }
    return groups;
}

/// Gives each frame parameter its constant, `name_format`.
std::string declare_formats(const Kernel& kernel, std::string_view text,
                            std::span<const KernelFormat> formats)
{
    const std::string frame = R"(\b(?:SOURCE|TARGET)\((\w+)\))";
    const std::string entry(kernel.entry_point());
    const auto signatures = find_all("\\bvoid\\s+" + entry + "\\s*(\\([^{]*)", text);
    const auto names = find_all(frame, signatures.empty() ? "" : signatures.front());
    if (names.size() != formats.size())
        throw Error(Error::Kind::build,
                    "The kernel " + entry + " takes " + std::to_string(names.size()) +
                        " frames, and was given " + std::to_string(formats.size()) + ".");

    std::map<std::string, KernelFormat> declared;
    for (std::size_t index = 0; index < names.size(); ++index)
        declared.emplace(names[index], formats[index]);
    // The file's other kernels must compile as well.
    for (const std::string& name : find_all(frame, text))
        declared.emplace(name, GST_VIDEO_FORMAT_GRAY8);

    declared.insert(kernel.formats.begin(), kernel.formats.end());

    std::string lines;
    for (const auto& [name, format] : declared)
        lines += "enum { " + name + "_format = " + format.source() + " };\n";
    return lines;
}

} // namespace

void add_kernel_files(std::span<const EmbeddedFile> files)
{
    const std::scoped_lock lock(files_mutex);
    known_files().insert(known_files().end(), files.begin(), files.end());
}

std::string assemble(const Kernel& kernel, std::span<const Define> device_defines,
                     std::span<const KernelFormat> formats)
{
    std::string source;
    for (const auto& defines : {device_defines, std::span<const Define>(kernel.defines)})
        for (const Define& define : defines)
            source +=
                std::string("#define ") + define.name + " " + std::to_string(define.value) + "\n";

    const std::string path = std::string(kernel.file) + ".cl";
    const std::string_view text = kernel.text.empty() ? embedded(path) : kernel.text;
    std::set<std::string_view> seen;
    expand("lib/format.cl", embedded("lib/format.cl"), seen, source);
    source += declare_formats(kernel, text, formats);
    expand(path, text, seen, source);
    return source;
}

} // namespace ocl
