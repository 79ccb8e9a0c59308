// SPDX-License-Identifier: GPL-3.0-or-later
// Usage: kernel_tests [GOOGLETEST OPTIONS] [best|avx2|scalar]
#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <iostream>
#include <map>

int main(int argc, char** argv)
{
    // What test harnesses take for "skipped".
    constexpr int cannot_run = 77;
    const std::map<std::string, std::int64_t> instruction_sets = {
        {"best", ~std::int64_t{0}}, {"avx2", HWY_AVX2}, {"scalar", HWY_SCALAR | HWY_EMU128}};

    testing::InitGoogleTest(&argc, argv);
    const auto wanted = instruction_sets.find(argc > 1 ? argv[1] : "best");
    if (argc > 2 || wanted == instruction_sets.end()) {
        std::cerr << "give GoogleTest's options, and one of best, avx2 and scalar\n";
        return 2;
    }
    const std::int64_t targets = hwy::SupportedTargets() & wanted->second;
    if (!targets) {
        std::cerr << "this CPU has no " << wanted->first << "\n";
        return cannot_run;
    }
    hwy::SetSupportedTargetsForTest(targets);
    return RUN_ALL_TESTS();
}
