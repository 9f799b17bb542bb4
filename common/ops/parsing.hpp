// Parsers of the text in oclconvolve's `matrix` and oclkernel's `args`. They throw an Error that
// quotes what is wrong, and ignore the locale.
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

struct Matrix {
    static constexpr int largest_side = 9;

    int rows = 0;
    int columns = 0;
    std::vector<float> weights; // Row by row.
};

/// Rows end with ';'. With no ';', a square number of weights is a square.
inline Matrix parse_matrix(std::string_view text)
{
    const auto refuse = [](const std::string& why) {
        return Error(Error::Kind::settings,
                     "`matrix` " + why + ". Write it like \"1 2 1; 2 4 2; 1 2 1\".");
    };
    Matrix matrix;
    for (const std::string_view row : split(text, ";")) {
        const std::vector<std::string_view> words = split(row, " ,\t\r\n");
        if (words.empty())
            continue;
        if (matrix.rows++ > 0 && int(words.size()) != matrix.columns)
            throw refuse("has rows of different lengths");
        matrix.columns = int(words.size());
        for (const std::string_view word : words) {
            const std::optional<float> weight = parse_number<float>(word);
            if (!weight || std::abs(*weight) > 1e9F)
                throw refuse("has \"" + std::string(word.substr(0, 40)) +
                             "\", which is not a number from -1e9 to 1e9");
            matrix.weights.push_back(*weight);
        }
    }
    const int side = int(std::sqrt(matrix.columns));
    if (text.find(';') == std::string_view::npos && side * side == matrix.columns)
        matrix.rows = matrix.columns = side;
    if (matrix.weights.empty())
        throw refuse("has no numbers");
    if (std::max(matrix.rows, matrix.columns) > Matrix::largest_side)
        throw refuse("is larger than 9x9");
    return matrix;
}

/// One matrix, or two of one size with '|' between them.
inline std::vector<Matrix> parse_matrices(std::string_view text)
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
