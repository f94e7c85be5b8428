// blur SIDE STEPS: programs/blur.w with one cell a PE, as SystemC threads that execute no
// instructions.
#include <systemc>

#include <cmath>
#include <deque>
#include <fstream>
#include <vector>

using Link = sc_core::sc_fifo<float>;

struct Cell : sc_core::sc_module {
    float level;
    int steps;
    Link *from[4] = {}, *to[4] = {};

    SC_HAS_PROCESS(Cell);
    Cell(sc_core::sc_module_name, float level, int steps) : level(level), steps(steps) {
        SC_THREAD(blur);
    }

    void blur() {
        while (steps--) {
            for (Link *link : to)
                if (link) link->write(level);
            float sum = level * 0.2F;
            for (Link *link : from) sum = std::fma(link ? link->read() : level, 0.2F, sum);
            level = sum;
            wait(1, sc_core::SC_NS);
        }
    }
};

int sc_main(int, char **argv) {
    const int side = atoi(argv[1]);
    std::vector<float> levels(side * side);
    std::ifstream("in.bin").read((char *)levels.data(), levels.size() * sizeof(float));
    std::deque<Cell> cells;
    std::deque<Link> links;
    for (float level : levels)
        cells.emplace_back(sc_core::sc_gen_unique_name("cell"), level, atoi(argv[2]));
    auto join = [&](Cell &first, Cell &second, int way) {
        first.to[way] = second.from[way] = &links.emplace_back(16);
        second.to[way + 1] = first.from[way + 1] = &links.emplace_back(16);
    };
    for (int at = 0; at < side * side; at++) {
        if (at % side) join(cells[at - 1], cells[at], 0);
        if (at >= side) join(cells[at - side], cells[at], 2);
    }
    sc_core::sc_start();
    std::ofstream out("peer.bin");
    for (const Cell &cell : cells) out.write((const char *)&cell.level, sizeof(float));
    return !out;
}
