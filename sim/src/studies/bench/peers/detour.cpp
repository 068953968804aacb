// Walks a scene with DetourCrowd, for `bench peers`. Every number in its pipes is a double.
//
// It reads a Scene, and then a Trip for each walker. For each further byte it plays one tick, and
// writes the CPU seconds that took and then every walker's position.

#include <recastnavigation/DetourCrowd.h>
#include <recastnavigation/DetourNavMeshBuilder.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <deque>
#include <vector>

namespace {

struct Scene {
    double least, most;  // The floor's extent along either axis.
    double walkers, most_in_a_crowd;
    double radius, speed, dt, avoids;
};

struct Trip {
    double start[2], goal[2];
};

// It sets the side of the cells in which neighbours are sought, and is the fastest value here.
constexpr float MAX_AGENT_RADIUS = 4;

void require(bool holds, const char* step) {
    if (!holds) {
        std::fprintf(stderr, "DetourCrowd's program could not %s\n", step);
        std::exit(EXIT_FAILURE);
    }
}

template <typename Record>
Record read() {
    Record record{};
    require(std::fread(&record, sizeof record, 1, stdin) == 1, "read its scene");
    return record;
}

// The whole floor is one square polygon.
void lay_floor(const Scene& scene, dtNavMesh& mesh) {
    const auto side = static_cast<unsigned short>(scene.most - scene.least + 1);
    const unsigned short corners[] = {0, 0, 0, 0, 0, side, side, 0, side, side, 0, 0};
    const unsigned short polygon[] = {0, 1, 2, 3, 0xffff, 0xffff, 0xffff, 0xffff};
    const unsigned short flags = 1;
    const unsigned char area = 0;
    dtNavMeshCreateParams floor{};
    floor.verts = corners;
    floor.vertCount = floor.nvp = 4;
    floor.polys = polygon;
    floor.polyFlags = &flags;
    floor.polyAreas = &area;
    floor.polyCount = 1;
    floor.bmin[0] = floor.bmin[2] = static_cast<float>(scene.least);
    floor.bmax[0] = floor.bmax[2] = floor.bmin[0] + side;
    floor.bmax[1] = floor.cs = floor.ch = floor.walkableClimb = floor.walkableHeight = 1;
    unsigned char* data = nullptr;
    int size = 0;
    require(dtCreateNavMeshData(&floor, &data, &size), "build its floor");
    require(dtStatusSucceed(mesh.init(data, size, DT_TILE_FREE_DATA)), "load its floor");
}

void add_walker(const Scene& scene, const Trip& trip, dtCrowd& crowd) {
    dtCrowdAgentParams agent{};
    agent.radius = static_cast<float>(scene.radius);
    agent.height = 2;
    agent.maxSpeed = static_cast<float>(scene.speed);
    agent.maxAcceleration = 4 * agent.maxSpeed;
    agent.collisionQueryRange = 12 * agent.radius;
    agent.updateFlags = scene.avoids != 0 ? DT_CROWD_OBSTACLE_AVOIDANCE : 0;
    const float start[] = {static_cast<float>(trip.start[0]), 0, static_cast<float>(trip.start[1])};
    const float goal[] = {static_cast<float>(trip.goal[0]), 0, static_cast<float>(trip.goal[1])};
    const int index = crowd.addAgent(start, &agent);
    require(index >= 0, "add a walker");
    const dtPolyRef floor = crowd.getAgent(index)->corridor.getFirstPoly();
    require(crowd.requestMoveTarget(index, floor, goal), "set a goal");
}

}  // namespace

int main() {
    const auto scene = read<Scene>();
    dtNavMesh mesh;
    lay_floor(scene, mesh);
    std::deque<dtCrowd> crowds;
    for (double left = scene.walkers; left > 0; left -= scene.most_in_a_crowd) {
        const auto size = static_cast<int>(std::min(left, scene.most_in_a_crowd));
        require(crowds.emplace_back().init(size, MAX_AGENT_RADIUS, &mesh), "make a crowd");
        for (int walker = 0; walker < size; ++walker) {
            add_walker(scene, read<Trip>(), crowds.back());
        }
    }

    while (std::getchar() != EOF) {
        const std::clock_t started = std::clock();
        for (dtCrowd& crowd : crowds) {
            crowd.update(static_cast<float>(scene.dt), nullptr);
        }
        std::vector<double> reply{static_cast<double>(std::clock() - started) / CLOCKS_PER_SEC};
        for (dtCrowd& crowd : crowds) {
            for (int walker = 0; walker < crowd.getAgentCount(); ++walker) {
                const float* position = crowd.getAgent(walker)->npos;
                reply.insert(reply.end(), {position[0], position[2]});
            }
        }
        std::fwrite(reply.data(), sizeof(double), reply.size(), stdout);
        std::fflush(stdout);
    }
}
