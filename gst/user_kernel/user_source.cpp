#include "user_kernel/user_source.hpp"

#include "shared/loaded.hpp"

namespace ocl {

UserSource UserSource::from_file(const std::string& path)
{
    std::string bytes(largest_size + 1, '\0');
    bytes.resize(open_input_file(path).read(bytes.data(), std::ssize(bytes)).gcount());
    g_autofree char* name = g_filename_display_name(path.c_str());
    return {name, bytes};
}

std::string UserSource::text() const
{
    std::string text = bytes;
    if (text.size() > largest_size)
        throw Error(Error::Kind::settings,
                    name + " is over 1 MiB, which is the limit for a kernel.");
    if (text.starts_with("\xEF\xBB\xBF"))
        text.erase(0, 3);
    if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF")) {
        g_autofree char* converted = g_convert(text.data(), gssize(text.size()), "UTF-8", "UTF-16",
                                               nullptr, nullptr, nullptr);
        text = converted ? converted : text;
    }
    if (text.find('\0') != std::string::npos)
        throw Error(Error::Kind::settings, name + " is not text. Give a file of OpenCL C.");
    return text + "\n";
}

} // namespace ocl
