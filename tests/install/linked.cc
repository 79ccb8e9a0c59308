// SPDX-License-Identifier: GPL-3.0-or-later
// Receives a simulated harbour through the installed library, and prints the count of messages.
#include <gnuradio/sparseais/gmsk_source.h>
#include <gnuradio/sparseais/receiver.h>
#include <gnuradio/top_block.h>

#include <iostream>

int main()
{
    gr::sparseais::Scene scene;
    scene.seconds = 2;
    const auto receiver = gr::sparseais::receiver::make(scene.sample_rate);
    const auto graph = gr::make_top_block("harbour");
    graph->connect(gr::sparseais::gmsk_source::make(scene), 0, receiver, 0);
    graph->run();
    std::cout << receiver->status().messages << '\n';
}
