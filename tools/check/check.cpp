#include "check.hpp"

#include "known_values.hpp"
#include "routes.hpp"
#include "sample_run.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <future>
#include <iomanip>
#include <iostream>
#include <semaphore>

namespace ocl::check {
namespace {

constexpr unsigned most_seconds = 600; // For one element. Some drivers compile for minutes.
constexpr int timed_frames = 40;

/// What known_values.ini says of an element. One that is newer than that file runs with no
/// settings.
struct Known {
    explicit Known(const std::string& element) : line(element)
    {
        g_autoptr(GKeyFile) file = parse();
        if (const Owned<char> text{g_key_file_get_string(file, element.c_str(), "line", nullptr)})
            line = text.get();
        gsize count = 0;
        g_autofree double* numbers =
            g_key_file_get_double_list(file, element.c_str(), "values", &count, nullptr);
        values.assign(numbers, numbers + count);
    }

    static GKeyFile* parse()
    {
        GKeyFile* file = g_key_file_new();
        g_key_file_load_from_data(file, known_values_text, -1, G_KEY_FILE_NONE, nullptr);
        return file;
    }

    std::string line;
    std::vector<double> values;
};

/// A temporary folder with the files that the lines name.
class NamedFiles {
public:
    NamedFiles() : folder_(g_dir_make_tmp("gst-ocl-check-XXXXXX", nullptr))
    {
        if (!folder_)
            throw std::runtime_error(
                "No temporary folder can be made. Set TMPDIR to a writable one.");
        g_autoptr(GKeyFile) file = Known::parse();
        g_auto(GStrv) names = g_key_file_get_keys(file, "files", nullptr, nullptr);
        for (char** name = names; name && *name; ++name)
            std::ofstream(std::filesystem::path(folder_.get()) / *name)
                << Owned<char>(g_key_file_get_string(file, "files", *name, nullptr)).get();
    }
    NamedFiles(const NamedFiles&) = delete;
    NamedFiles& operator=(const NamedFiles&) = delete;
    ~NamedFiles()
    {
        std::error_code ignored;
        std::filesystem::remove_all(folder_.get(), ignored);
    }

    /// The line, with this folder in place of each "$FILES".
    std::string resolve(const std::string& line) const
    {
        g_autoptr(GString) text = g_string_new(line.c_str());
        g_string_replace(text, "$FILES", folder_.get(), 0);
        return text->str;
    }

private:
    Owned<char> folder_;
};

/// Why the element fails in a process of its own, or nothing.
std::string failure_in_child(const std::string& element)
{
    const std::string program = std::filesystem::read_symlink("/proc/self/exe");
    std::array<const char*, 4> words{program.c_str(), child_option, element.c_str(), nullptr};
    g_autofree char* reason = nullptr;
    g_autoptr(GError) error = nullptr;
    int status = 0;
    if (g_spawn_sync(nullptr, const_cast<char**>(words.data()), nullptr, G_SPAWN_DEFAULT, nullptr,
                     nullptr, nullptr, &reason, &status, &error) &&
        g_spawn_check_wait_status(status, &error))
        return {};
    return error->domain == G_SPAWN_EXIT_ERROR && *g_strstrip(reason) ? reason : error->message;
}

/// Most of the time goes into compiling kernels, so several children run at once.
std::vector<std::string> failures_of(const std::vector<std::string>& elements)
{
    std::counting_semaphore<8> turns(std::clamp(g_get_num_processors() / 2, 1U, 8U));
    std::vector<std::future<std::string>> children;
    for (const std::string& element : elements) {
        turns.acquire();
        std::cout << '.' << std::flush;
        children.push_back(std::async(std::launch::async, [&] {
            const std::shared_ptr<void> turn(nullptr, [&](void*) { turns.release(); });
            return failure_in_child(element);
        }));
    }
    std::vector<std::string> failures(children.size());
    std::ranges::transform(children, failures.begin(), [](auto& child) { return child.get(); });
    return failures;
}

} // namespace

void check_element(const std::string& element)
{
    alarm(most_seconds);
    const NamedFiles files;
    const Known known(element);
    const std::string line = files.resolve(known.line);
    const std::string fault = compare(
        run_sample(line).values, known.values.empty() ? run_sample(line).values : known.values);
    if (!fault.empty())
        throw std::runtime_error("Its picture is wrong: " + fault + ".");
}

bool check_device(const Device& device, std::vector<std::string> elements)
{
    const std::vector<std::string> registered = registered_elements();
    if (registered.empty())
        throw std::runtime_error("GStreamer does not see the plugin. Install it, or set "
                                 "GST_PLUGIN_PATH to the folder of libgstopencl.so.");
    for (const std::string& element : elements)
        if (!std::ranges::binary_search(registered, element))
            throw std::runtime_error("The plugin has no element \"" + element + "\".");
    if (elements.empty())
        elements = registered;

    std::cout << "Checking " << device.name << " (" << device.platform << ") with "
              << Owned<char>(gst_version_string()).get() << '\n';
    const std::vector<std::string> failures = failures_of(elements);
    std::cout << "\n\nTimes are for a " << clip_width << 'x' << clip_height
              << " NV12 frame, from and to system memory.\n";

    const std::shared_ptr<Context> context = Context::shared(device);
    const NamedFiles files;
    for (std::size_t index = 0; index < elements.size(); ++index) {
        std::cout << std::left << std::setw(16) << elements[index] << std::right;
        if (!failures[index].empty()) {
            std::cout << "FAIL  " << failures[index] << '\n';
            continue;
        }
        const Known known(elements[index]);
        const SampleRun timed = run_sample(files.resolve(known.line), timed_frames);
        std::cout << "pass" << std::fixed << std::setprecision(2) << std::setw(9)
                  << timed.seconds_per_frame * 1000 << " ms"
                  << (known.values.empty() ? "  (it has no known values, but two runs agree)" : "")
                  << '\n'
                  << std::flush;
    }

    const auto passed = std::size_t(std::ranges::count(failures, ""));
    std::cout << '\n' << passed << " of " << elements.size() << " elements pass.\n\n" << std::flush;
    // A driver that has failed might crash this process too.
    return passed == elements.size() && check_routes(context);
}

} // namespace ocl::check
