#include "colour/cube_file.hpp"

#include "shared/parsing.hpp"

#include <set>

namespace ocl {
namespace {

/// Gives the lines of UTF-8 or UTF-16 text, which may end with LF, CRLF or CR. Tabs become spaces.
/// Any other character that is not printable ASCII becomes '?', so a line is safe to quote.
class LineReader {
public:
    LineReader(std::istream& text, std::string name) : bytes_(*text.rdbuf()), name_(std::move(name))
    {
        if (skip(0xEF))
            skip(0xBB) && skip(0xBF);
        else if (skip(0xFF) && skip(0xFE))
            encoding_ = Encoding::utf16_little_endian;
        else if (skip(0xFE) && skip(0xFF))
            encoding_ = Encoding::utf16_big_endian;
        next_ = read_character();
    }

    /// Nothing at the end of the text. The result lasts until the next call.
    std::optional<std::string_view> next_line()
    {
        if (next_ == EOF)
            return std::nullopt;
        ++number_;
        line_.clear();
        for (; next_ != EOF && next_ != '\n' && next_ != '\r'; next_ = read_character()) {
            if (line_.size() == longest_line)
                throw refusal("The line is too long for a .cube file");
            line_ += next_ >= ' ' && next_ <= '~' ? char(next_) : next_ == '\t' ? ' ' : '?';
        }
        if (next_ == '\r')
            next_ = read_character();
        if (next_ == '\n')
            next_ = read_character();
        return line_;
    }

    Error refusal(const std::string& why) const
    {
        return {Error::Kind::file, "Cannot use the table \"" + name_ + "\", line " +
                                       std::to_string(std::max(number_, 1)) + ": " + why + "."};
    }

private:
    enum class Encoding { utf8, utf16_little_endian, utf16_big_endian };
    static constexpr std::size_t longest_line = 65536;

    bool skip(int byte) { return bytes_.sgetc() == byte && bytes_.sbumpc() == byte; }

    int read_character()
    {
        const int first = bytes_.sbumpc();
        if (encoding_ == Encoding::utf8)
            return first;
        const int second = bytes_.sbumpc();
        if (second == EOF)
            return EOF;
        return encoding_ == Encoding::utf16_big_endian ? first << 8 | second : second << 8 | first;
    }

    std::streambuf& bytes_;
    std::string name_;
    Encoding encoding_ = Encoding::utf8;
    int next_ = EOF;
    int number_ = 0;
    std::string line_;
};

// Video range puts black at level 64 of 1023, and white at 940.
float from_video_range(float value) { return (value * 1023 - 64) / 876; }

std::string in_quotes(std::string_view word) { return '"' + std::string(word.substr(0, 40)) + '"'; }

class CubeParser {
public:
    CubeParser(std::istream& text, const std::string& name) : lines_(text, name) {}

    CubeFile parse() &&
    {
        std::size_t characters = 0;
        while (const std::optional<std::string_view> line = lines_.next_line()) {
            // This bounds the time that a huge file of comments or blank lines can take.
            characters += line->size() + 1;
            if (characters > (1 << 20) + 256 * rows_read())
                throw lines_.refusal("The file has over a megabyte of text besides its table");
            words_ = split(line->substr(0, line->find('#')), " ");
            if (words_.empty())
                continue;
            if (rows_read() == 0 && words_[0][0] >= 'A')
                read_keyword();
            else
                read_row();
        }
        check_size_is_known();
        if (rows_read() < rows_declared())
            throw lines_.refusal("The file ends after " + std::to_string(rows_read()) + " of its " +
                                 std::to_string(rows_declared()) + " rows");
        apply_video_ranges();
        return std::move(file_);
    }

private:
    std::size_t rows_read() const { return file_.curves.rows.size() + file_.cube.rows.size(); }

    std::size_t rows_declared() const
    {
        return file_.curves.size + file_.cube.size * file_.cube.size * file_.cube.size;
    }

    void check_size_is_known() const
    {
        if (rows_declared() == 0)
            throw lines_.refusal("LUT_1D_SIZE or LUT_3D_SIZE must come before the rows of numbers");
    }

    /// The numbers that make up the line from word `first` on.
    template <std::size_t count> std::array<float, count> numbers(std::size_t first) const
    {
        std::array<float, count> values{};
        for (std::size_t index = 0; index < count && first + index < words_.size(); ++index) {
            const std::optional<double> value = parse_number<double>(words_[first + index]);
            if (!value || std::abs(*value) > 1e30)
                throw lines_.refusal(in_quotes(words_[first + index]) +
                                     " is not a number from -1e30 to 1e30");
            values[index] = float(*value);
        }
        if (words_.size() != first + count)
            throw lines_.refusal("The line needs " + std::to_string(count) + " numbers, but has " +
                                 std::to_string(words_.size() - first));
        return values;
    }

    void read_keyword()
    {
        const std::string keyword(words_[0]);
        if (keyword == "TITLE")
            return;
        if (!keywords_.insert(keyword).second)
            throw lines_.refusal(keyword + " is given twice");

        if (keyword == "LUT_1D_SIZE")
            read_size(file_.curves, CubeFile::longest_curve);
        else if (keyword == "LUT_3D_SIZE")
            read_size(file_.cube, CubeFile::largest_cube);
        else if (keyword == "LUT_1D_INPUT_RANGE")
            read_range(file_.curves);
        else if (keyword == "LUT_3D_INPUT_RANGE")
            read_range(file_.cube);
        else if (keyword == "DOMAIN_MIN")
            domain_min_ = numbers<3>(1);
        else if (keyword == "DOMAIN_MAX")
            domain_max_ = numbers<3>(1);
        else if (keyword != "LUT_IN_VIDEO_RANGE" && keyword != "LUT_OUT_VIDEO_RANGE")
            throw lines_.refusal(in_quotes(keyword) + " is not a keyword of the .cube format");

        if (domain_min_ && domain_max_)
            check_domain(*domain_min_, *domain_max_);
    }

    void read_size(CubeTable& table, int largest) const
    {
        table.size = words_.size() == 2 ? parse_number<int>(words_[1]).value_or(0) : 0;
        if (table.size < 2 || table.size > largest)
            throw lines_.refusal(std::string(words_[0]) + " must be a whole number from 2 to " +
                                 std::to_string(largest));
    }

    void read_range(CubeTable& table) const
    {
        const auto [low, high] = numbers<2>(1);
        table.domain_min.fill(low);
        table.domain_max.fill(high);
        check_domain(table.domain_min, table.domain_max);
    }

    void check_domain(const Rgb& low, const Rgb& high) const
    {
        for (int channel = 0; channel < 3; ++channel)
            if (high[channel] - low[channel] < 1e-6F)
                throw lines_.refusal("The domain's maximum must be greater than its minimum");
    }

    CubeTable& first_table() { return file_.curves.size > 0 ? file_.curves : file_.cube; }

    /// DOMAIN_MIN and DOMAIN_MAX may come before the size that says which table they belong to.
    void end_header()
    {
        check_size_is_known();
        CubeTable& table = first_table();
        table.domain_min = domain_min_.value_or(table.domain_min);
        table.domain_max = domain_max_.value_or(table.domain_max);
        check_domain(table.domain_min, table.domain_max);
    }

    void read_row()
    {
        const Rgb row = numbers<3>(0);
        if (rows_read() == 0)
            end_header();
        if (rows_read() == rows_declared())
            throw lines_.refusal("The file has more than the " + std::to_string(rows_declared()) +
                                 " rows that its size calls for");
        const bool is_curve = std::ssize(file_.curves.rows) < file_.curves.size;
        (is_curve ? file_.curves : file_.cube).rows.push_back(row);
    }

    /// Resolve marks a table that was made for video range. This turns it into one for 0 to 1.
    void apply_video_ranges()
    {
        const auto convert = [](Rgb& rgb) {
            std::ranges::transform(rgb, rgb.begin(), from_video_range);
        };
        if (keywords_.contains("LUT_IN_VIDEO_RANGE")) {
            convert(first_table().domain_min);
            convert(first_table().domain_max);
        }
        if (keywords_.contains("LUT_OUT_VIDEO_RANGE"))
            std::ranges::for_each((file_.cube.size > 0 ? file_.cube : file_.curves).rows, convert);
    }

    LineReader lines_;
    std::vector<std::string_view> words_; // Of the current line.
    std::set<std::string> keywords_;
    std::optional<Rgb> domain_min_, domain_max_;
    CubeFile file_;
};

} // namespace

CubeFile parse_cube_file(std::istream& text, const std::string& name)
{
    return CubeParser(text, name).parse();
}

} // namespace ocl
