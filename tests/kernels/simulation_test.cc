// SPDX-License-Identifier: GPL-3.0-or-later
// What Python cannot reach, or should reach under the sanitizers. The rest is in tests/simulation.
#include "simulation/simulator.h"

#include <gtest/gtest.h>

namespace gr::sparseais::ais {
namespace {

TEST(Track, NeverJumpsAndMovesAtItsVelocity)
{
    constexpr double step_s = 0.5;
    for (const int side : {-1, 1}) {
        const Track track{{9e3, 1e3}, {600, -800}, 300, 8, side, 77};
        for (double time_s = -100; time_s < 900; time_s += step_s) {
            const Track::Motion now = track.at(time_s), next = track.at(time_s + step_s);
            const Place sailed = (now.velocity + next.velocity) / 2.0 * step_s;
            ASSERT_LT(std::abs(next.place - now.place - sailed), 0.02) << time_s;
            ASSERT_LE(std::abs(now.place - track.centre), 1000 + 1e-6);
            ASSERT_NEAR(std::arg(next.velocity / now.velocity),
                        (now.turn_rad_s + next.turn_rad_s) / 2 * step_s, 0.007);
        }
    }
}

TEST(Track, APositionLeadsBackToItsPlace)
{
    Scene scene;
    scene.latitude = -41, scene.longitude = 179.9;
    const Place place(-20e3, 30e3);
    EXPECT_LT(std::abs(*place_of(scene, position_of(scene, place), 40e3) - place), 1);
    EXPECT_FALSE(place_of(scene, position_of(scene, place), 30e3));
    EXPECT_FALSE(place_of(scene, {-0.1, 41}, 200e3));
}

TEST(Simulator, EverythingAtOnceStaysFiniteAtTheLowestAndAHighRate)
{
    for (const double rate : {19.2e3, 3e6}) {
        Scene scene;
        scene.sample_rate = rate, scene.center_freq = channel_hz('A'), scene.seconds = 0.1;
        scene.schedule = "standard", scene.ships = 900, scene.collisions = 1, scene.odd_ships = 0.5;
        scene.echo = 10, scene.echo_delay_us = {0, 1000}, scene.rayleigh_hz = 500;
        scene.gain_step_db = 60, scene.gain_steps_per_s = 1000, scene.slow_fading_db = 20;
        for (const char* kind : {"carrier", "voice", "pager"})
            scene.interferers.push_back({kind, 150, "A", 9e3, 25e3, 20e3, 1e-3, 1e-3});
        Samples samples(rate);
        Complex* const antenna = samples.data();
        std::vector<Transmission> sent;
        EXPECT_EQ(Simulator(scene).read(&antenna, samples.size(), sent), rate / 10);
        EXPECT_FALSE(sent.empty());
        for (int n = 0; n < rate / 10; ++n)
            ASSERT_LT(std::abs(samples[n]), 1) << n;
    }
}

} // namespace
} // namespace gr::sparseais::ais
