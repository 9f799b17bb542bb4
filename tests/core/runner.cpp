// The count that tools/test ends with, on a stand-in for the suite whose tests end in every way.
#include "support/rig.hpp"

#include <filesystem>
#include <fstream>

using namespace test;

namespace {

/// A command that runs the stand-in's tests of these names, and reports on them.
std::string tally(const std::string& names)
{
    const std::string suite = temporary_file("suite");
    std::ofstream(suite) << R"sh(#!/bin/sh
case $1 in
--list) shift; printf '%s\n' "$@" ;;
passes) echo "ok $1 (0.0 s)" ;;
skips) echo "skipped $1: it has a reason" ;;
fails) echo "FAILED $1: it is wrong"; exit 1 ;;
is_killed) kill -KILL $$ ;;
is_killed_late) echo "ok $1 (0.0 s)"; kill -KILL $$ ;;
exits_with_255) exit 255 ;;
esac
)sh";
    std::filesystem::permissions(suite, std::filesystem::perms::owner_all);
    return join("bash -euo pipefail -c '. tools/tally.sh; suite=", suite,
                "; left_out[^unwanted]=\"it is left out\"; run_tests ", names, "; report_tests'");
}

std::string listed(const std::string& arguments)
{
    return shell(join(built_file("tests/suite"), " --list ", arguments)).text;
}

} // namespace

TEST(a_test_that_does_not_run_is_counted_as_skipped)
{
    const Output output = shell(tally("passes skips unwanted"));
    CHECK(output.succeeded && output.text.ends_with("1 passed, 0 failed, 2 skipped\n") &&
              contains(output.text, "skipped unwanted: it is left out"),
          output.text);
}

TEST_EACH(a_failure_is_counted_and_the_other_tests_still_run, ending,
          {"fails", "is_killed", "is_killed_late", "exits_with_255", "says_nothing"})
{
    const Output output = shell(tally(ending + " passes passes passes"));
    CHECK(!output.succeeded && output.text.ends_with("3 passed, 1 failed, 0 skipped\n") &&
              contains(output.text, "FAILED " + ending),
          output.text);
}

TEST(the_parts_of_a_run_give_one_total)
{
    const std::string script = temporary_file("run");
    std::ofstream(script) << ". tools/tally.sh\nrun_part " << tally("passes fails")
                          << "\nrun_part false\nrun_part " << tally("passes skips")
                          << "\nreport_tests\n";
    const Output output = shell("bash -euo pipefail " + script);
    CHECK(!output.succeeded && output.text.ends_with("2 passed, 2 failed, 1 skipped\n") &&
              output.text.find(" passed, ") == output.text.rfind(" passed, "),
          output.text);
}

TEST(each_test_is_either_quick_or_slow)
{
    const std::string all = listed("| sort");
    const std::string both =
        listed(join("--quick | { cat; ", built_file("tests/suite"), " --list --slow; } | sort"));
    CHECK(contains(all, "runner/each_test_is_either_quick_or_slow") && both == all);
}

TEST(a_pattern_may_name_a_folder)
{
    const std::string core = listed("core");
    CHECK(contains(core, "runner/") && contains(core, "memory/") && !contains(core, "storms/"));
    CHECK_EQUAL(listed("core/runner/a_pattern*"), "runner/a_pattern_may_name_a_folder\n");
    CHECK_EQUAL(listed("contract/runner"), "");
}

TEST(the_suite_says_why_it_skips_a_test)
{
    const Output output = shell(join("GST_OCL_TEST_DATA=/nonexistent ", built_file("tests/suite"),
                                     " edges/real_clips_need_no_converter"));
    CHECK(output.succeeded && contains(output.text, "skipped edges/real_clips") &&
              contains(output.text, "GST_OCL_TEST_DATA"),
          output.text);
}
