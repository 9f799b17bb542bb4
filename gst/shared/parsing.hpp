// Parsers of the text in properties, such as oclconvolve's `matrix` and oclkernel's `args`. They
// throw an Error that quotes what is wrong, and ignore the locale.
#pragma once

#include "device/error.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <optional>
#include <vector>

namespace ocl {

/// The pieces between any of `separators`, without the empty ones.
inline std::vector<std::string_view> split(std::string_view text, std::string_view separators)
{
    std::vector<std::string_view> pieces;
    while (!text.empty()) {
        const std::string_view piece = text.substr(0, text.find_first_of(separators));
        if (!piece.empty())
            pieces.push_back(piece);
        text.remove_prefix(std::min(piece.size() + 1, text.size()));
    }
    return pieces;
}

inline std::string_view trimmed(std::string_view text)
{
    constexpr std::string_view blanks = " \t\r\n";
    text.remove_prefix(std::min(text.find_first_not_of(blanks), text.size()));
    return text.substr(0, text.find_last_not_of(blanks) + 1);
}

/// Nothing unless the whole word is a finite number that fits the type. C's "+1.5f" is allowed.
template <class Number> std::optional<Number> parse_number(std::string_view word)
{
    if (word.starts_with('+') && !word.starts_with("+-"))
        word.remove_prefix(1);
    if (std::is_floating_point_v<Number> && word.ends_with('f'))
        word.remove_suffix(1);
    Number number{};
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number);
    if (error != std::errc{} || end != word.data() + word.size() || !std::isfinite(number))
        return std::nullopt;
    return number;
}

struct WeightMatrix {
    static constexpr int largest_side = 9;

    int rows = 0;
    int columns = 0;
    std::vector<float> weights; // Row by row.
};

/// Whether `text` has a comma between two digits and also a space between two numbers, as in
/// "0,25 0,5". In a list of several rows, a space after a comma may be there to set the rows apart.
inline bool may_have_decimal_comma(std::string_view text, bool is_one_row)
{
    const auto is_digit = [](char letter) { return letter >= '0' && letter <= '9'; };
    bool has_comma = false;
    for (std::size_t at = 1; at + 1 < text.size(); ++at)
        has_comma |= text[at] == ',' && is_digit(text[at - 1]) && is_digit(text[at + 1]);
    const auto has_space = [](std::string_view part) { return split(part, " \t").size() > 1; };
    return has_comma && std::ranges::any_of(split(text, is_one_row ? "" : ","), has_space);
}

inline Error matrix_refusal(const std::string& why)
{
    return {Error::Kind::settings,
            "`matrix` " + why +
                ". Write a matrix like \"1 2 1; 2 4 2; 1 2 1\", or a single row like \"1 2 1;\"."};
}

inline std::vector<float> parse_weights(std::string_view row, bool is_one_row)
{
    for (const std::string_view line : split(row, "\r\n"))
        if (may_have_decimal_comma(line, is_one_row))
            throw matrix_refusal("mixes spaces and commas in \"" + std::string(line.substr(0, 40)) +
                                 "\". A decimal takes a point, as in 0.25");
    std::vector<float> weights;
    for (const std::string_view word : split(row, " ,\t\r\n")) {
        const std::optional<float> weight = parse_number<float>(word);
        if (!weight || std::abs(*weight) > 1e9F)
            throw matrix_refusal("has \"" + std::string(word.substr(0, 40)) +
                                 "\", which is not a number from -1e9 to 1e9");
        weights.push_back(*weight);
    }
    return weights;
}

/// The matrix whose rows are the pieces of `text` between `separators`.
inline WeightMatrix parse_rows(std::string_view text, std::string_view separators)
{
    WeightMatrix matrix;
    for (const std::string_view row : split(text, separators)) {
        const std::vector<float> weights = parse_weights(row, separators == ";");
        if (weights.empty())
            continue;
        if (matrix.rows++ > 0 && int(weights.size()) != matrix.columns)
            throw matrix_refusal("has rows of different lengths");
        matrix.columns = int(weights.size());
        matrix.weights.insert(matrix.weights.end(), weights.begin(), weights.end());
    }
    if (matrix.weights.empty())
        throw matrix_refusal("has no numbers");
    return matrix;
}

/// With no ';', 1, 9, 25, ... weights are a square. Any other number needs a line for each row,
/// since in a plain list it most likely means that a weight was forgotten.
inline WeightMatrix parse_list(std::string_view text)
{
    WeightMatrix matrix = parse_rows(text, "");
    const int count = matrix.columns;
    if (const int side = int(std::sqrt(count)); side * side == count && side % 2 == 1) {
        matrix.rows = matrix.columns = side;
        return matrix;
    }
    matrix = parse_rows(text, "\r\n");
    if (matrix.rows == 1)
        throw matrix_refusal("has " + std::to_string(count) +
                             " weights and no ';', and only 1, 9, 25, 49 or 81 make a square");
    return matrix;
}

/// Rows end with ';'.
inline WeightMatrix parse_matrix(std::string_view text)
{
    WeightMatrix matrix =
        text.find(';') == std::string_view::npos ? parse_list(text) : parse_rows(text, ";");
    if (std::max(matrix.rows, matrix.columns) > WeightMatrix::largest_side)
        throw matrix_refusal("is larger than 9x9");
    return matrix;
}

/// One matrix, or two of one size with '|' between them.
inline std::vector<WeightMatrix> parse_matrices(std::string_view text)
{
    const std::size_t bar = text.find('|');
    if (bar == std::string_view::npos)
        return {parse_matrix(text)};
    std::vector pair{parse_matrix(text.substr(0, bar)), parse_matrix(text.substr(bar + 1))};
    if (pair[0].rows != pair[1].rows || pair[0].columns != pair[1].columns)
        throw Error(Error::Kind::settings, "The two halves of `matrix` must have the same size.");
    return pair;
}

/// The words after each `name=`, as in "gain=1.5 tint=1,0.5,0". They stay text, since only the
/// kernel knows their types.
using ArgumentWords = std::map<std::string, std::vector<std::string>>;

inline ArgumentWords parse_arguments(std::string_view text)
{
    const auto refuse = [](const std::string& why) {
        return Error(Error::Kind::settings,
                     "`args` " + why + ". Write it like \"gain=1.5 tint=1,0.5,0\".");
    };
    ArgumentWords arguments;
    std::vector<std::string>* values = nullptr;
    for (bool is_last = false; !is_last;) {
        // Up to the next '=' come the values of one argument, and then the name of the next.
        const std::size_t equals = text.find('=');
        is_last = equals == std::string_view::npos;
        const std::vector<std::string_view> words = split(text.substr(0, equals), " ,;()\t\r\n");
        if (!is_last && words.empty())
            throw refuse("has a '=' with no name before it");
        const auto name = is_last ? words.end() : words.end() - 1;
        if (values)
            values->assign(words.begin(), name);
        else if (name != words.begin())
            throw refuse("has \"" + std::string(words.front()) + "\" with no name");
        if (!is_last) {
            const auto [entry, is_new] = arguments.try_emplace(std::string(*name));
            if (!is_new)
                throw refuse("sets `" + entry->first + "` twice");
            values = &entry->second;
            text.remove_prefix(equals + 1);
        }
    }
    for (const auto& [name, words] : arguments)
        if (words.empty())
            throw refuse("gives `" + name + "` no value");
    return arguments;
}

} // namespace ocl
