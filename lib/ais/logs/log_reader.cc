// SPDX-License-Identifier: GPL-3.0-or-later
#include "ais/logs/log_reader.h"

#include <algorithm>
#include <stdexcept>
#include <utility>

namespace gr::sparseais::ais {
namespace {

using Text = std::string_view;

// The longest line of JSON has some 3 kB.
constexpr std::size_t longest_line_bytes = 1 << 14;

/// Just after the checksum, or where the next sentence breaks in.
std::size_t end_of_sentence(Text line, std::size_t start, std::size_t next)
{
    const std::size_t star = std::min(line.find('*', start), line.size());
    return std::min({star + 3, next, line.size()});
}

} // namespace

LogReader::LogReader(std::vector<std::string>* faults)
    : faults_(faults), joiner_(
                           [this](LogMessage&& message) {
                               if (!message.unix_ns)
                                   message.unix_ns = arrival_ns_;
                               clock_.add(std::move(message), ready_);
                           },
                           [this](std::uint64_t line, const auto& fault) { report(line, fault); })
{
}

void LogReader::read(Text text, std::int64_t arrival_ns)
{
    arrival_ns_ = arrival_ns;
    const auto ends_line = [](char c) { return c == '\n' || c == '\r'; };
    while (!text.empty()) {
        const std::size_t length = std::find_if(text.begin(), text.end(), ends_line) - text.begin();
        if (length == text.size()) {
            if (unended_.size() <= longest_line_bytes)
                unended_ += text;
            after_return_ = false;
            return;
        }
        if (length || !after_return_ || text[0] == '\r')
            end_line(text.substr(0, length));
        after_return_ = text[length] == '\r';
        text.remove_prefix(length + 1);
    }
}

void LogReader::pause()
{
    joiner_.pause();
    clock_.release(ready_);
}

void LogReader::finish()
{
    if (!unended_.empty())
        end_line("");
    joiner_.finish();
    clock_.release(ready_);
}

std::vector<LogMessage> LogReader::take()
{
    counts_.messages += ready_.size();
    for (const LogMessage& message : ready_)
        counts_.span_s = std::max(counts_.span_s, message.toa_s);
    return std::exchange(ready_, {});
}

void LogReader::end_line(Text rest)
{
    const Text line = unended_.empty() ? rest : Text(unended_ += rest);
    if (line.size() > longest_line_bytes)
        report(line_, "the line is longer than 16 kB");
    else
        read_line(line);
    unended_.clear();
    ++line_;
}

void LogReader::read_line(Text line)
{
    line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
    if (line.empty() || line[0] == '#')
        return;
    const std::size_t first = find_sentence(line);
    if (first == Text::npos) {
        ++counts_.other_lines;
        if (const std::int64_t unix_ns = time_in_gps_sentence(line))
            clock_.set_by_gps(unix_ns);
        return;
    }
    // A line of JSON has all of a message's sentences, and a lost line end joins two lines.
    const bool is_json = line[0] == '{';
    for (std::size_t start = first, previous_end = 0, next; start != Text::npos; start = next) {
        next = find_sentence(line, start + 1);
        const std::size_t end = end_of_sentence(line, start, next);
        const Stamp stamp = is_json ? read_stamp(line.substr(0, first), line.substr(end))
                                    : read_stamp(line.substr(previous_end, start - previous_end),
                                                 line.substr(end, next == Text::npos ? next : 0));
        previous_end = end;
        if (!stamp.unix_ns && counts_.ambiguous_date.empty())
            counts_.ambiguous_date = stamp.ambiguous_date;
        try {
            joiner_.add(parse_fragment(line.substr(start, end - start)), stamp, line_);
        } catch (const std::invalid_argument& error) {
            report(line_, error.what());
        }
    }
}

void LogReader::report(std::uint64_t line, const std::string& fault)
{
    const std::string text = "line " + std::to_string(line) + ": " + fault;
    if (!counts_.bad_lines++)
        counts_.first_fault = text;
    if (faults_)
        faults_->push_back(text);
}

std::vector<NmeaMessage> read_nmea(Text text, std::vector<std::string>* faults)
{
    LogReader reader(faults);
    reader.read(text);
    reader.finish();
    if (!faults && reader.counts().bad_lines)
        throw std::invalid_argument(reader.counts().first_fault);
    const std::vector<LogMessage> messages = reader.take();
    return {messages.begin(), messages.end()};
}

} // namespace gr::sparseais::ais
