#include "shared/loaded.hpp"

#include <filesystem>

namespace ocl {

std::ifstream open_input_file(const std::string& path)
{
    std::error_code failure;
    std::ifstream file;
    if (std::filesystem::is_regular_file(path, failure)) {
        file.open(path, std::ios::binary);
        failure.assign(file ? 0 : errno, std::generic_category());
    }
    if (!file.is_open())
        throw Error(Error::Kind::file,
                    "Cannot read the file \"" + path +
                        "\": " + (failure ? failure.message() : "it is not a regular file") + ".");
    return file;
}

} // namespace ocl
