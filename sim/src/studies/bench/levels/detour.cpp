// Bakes a level with Recast and plans routes on it with Detour, for `bench levels`.
//
// Every number in its pipes is a double, and Y is up. It reads a Scene, its triangles, its trips
// and the starts of a crowd that goes to the first trip's goal. It writes the Costs, and then the
// length of each trip seen from above, which is negative if there is no way.

#include <recastnavigation/DetourNavMeshBuilder.h>
#include <recastnavigation/DetourNavMeshQuery.h>
#include <recastnavigation/Recast.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <ctime>
#include <numeric>
#include <vector>

namespace {

struct Scene {
    double triangles, trips, crowd;
    double cell, radius, climb, slope, headroom;
};

// In CPU seconds, and for one route.
struct Costs {
    double bake, bytes, lone, crowd_by_searches, crowd_by_one_search;
};

constexpr float CELL_HEIGHT = 0.1f;
constexpr float REACH[] = {1, 1, 1};
constexpr int MAX_POLYGONS = 4096;

void require(bool holds, const char* step) {
    if (!holds) {
        std::fprintf(stderr, "Detour's program could not %s\n", step);
        std::exit(EXIT_FAILURE);
    }
}

std::vector<float> read_points(double count) {
    std::vector<double> numbers(3 * static_cast<size_t>(count));
    require(std::fread(numbers.data(), sizeof(double), numbers.size(), stdin) == numbers.size(), "read");
    return {numbers.begin(), numbers.end()};
}

// The mean of several rounds, after one that warms the caches.
template <typename Work>
double seconds_of(int rounds, Work work) {
    work();
    const std::clock_t started = std::clock();
    for (int round = 0; round < rounds; ++round) work();
    return static_cast<double>(std::clock() - started) / CLOCKS_PER_SEC / rounds;
}

// The usual steps for a mesh of one tile. Returns the size of what Detour keeps.
int bake(const Scene& scene, const std::vector<float>& corners, dtNavMesh& navmesh) {
    const int vertices = static_cast<int>(corners.size() / 3), triangles = vertices / 3;
    const float cell = static_cast<float>(scene.cell);
    const int climb = static_cast<int>(std::lround(scene.climb / CELL_HEIGHT));
    const int headroom = static_cast<int>(std::lround(scene.headroom / CELL_HEIGHT));
    std::vector<int> indices(vertices);
    std::iota(indices.begin(), indices.end(), 0);
    std::vector<unsigned char> areas(triangles);
    float least[3], most[3];
    int width = 0, depth = 0;
    rcCalcBounds(corners.data(), vertices, least, most);
    rcCalcGridSize(least, most, cell, &width, &depth);

    rcContext context(false);
    rcHeightfield* field = rcAllocHeightfield();
    rcCompactHeightfield* compact = rcAllocCompactHeightfield();
    rcContourSet* contours = rcAllocContourSet();
    rcPolyMesh* mesh = rcAllocPolyMesh();
    rcPolyMeshDetail* detail = rcAllocPolyMeshDetail();
    require(rcCreateHeightfield(&context, *field, width, depth, least, most, cell, CELL_HEIGHT), "begin");
    rcMarkWalkableTriangles(&context, static_cast<float>(scene.slope), corners.data(), vertices,
                            indices.data(), triangles, areas.data());
    rcRasterizeTriangles(&context, corners.data(), areas.data(), triangles, *field, climb);
    rcFilterLowHangingWalkableObstacles(&context, climb, *field);
    rcFilterLedgeSpans(&context, headroom, climb, *field);
    rcFilterWalkableLowHeightSpans(&context, headroom, *field);
    require(rcBuildCompactHeightfield(&context, headroom, climb, *field, *compact) &&
                rcErodeWalkableArea(&context, static_cast<int>(std::ceil(scene.radius / cell)), *compact) &&
                rcBuildDistanceField(&context, *compact) &&
                rcBuildRegions(&context, *compact, 0, 8 * 8, 20 * 20) &&
                rcBuildContours(&context, *compact, 1.3f, static_cast<int>(12 / cell), *contours) &&
                rcBuildPolyMesh(&context, *contours, DT_VERTS_PER_POLYGON, *mesh) &&
                rcBuildPolyMeshDetail(&context, *mesh, *compact, 6 * cell, 2 * CELL_HEIGHT, *detail),
            "bake");
    std::fill_n(mesh->flags, mesh->npolys, 1);

    dtNavMeshCreateParams tile{};
    tile.verts = mesh->verts;
    tile.vertCount = mesh->nverts;
    tile.polys = mesh->polys;
    tile.polyAreas = mesh->areas;
    tile.polyFlags = mesh->flags;
    tile.polyCount = mesh->npolys;
    tile.nvp = mesh->nvp;
    tile.detailMeshes = detail->meshes;
    tile.detailVerts = detail->verts;
    tile.detailVertsCount = detail->nverts;
    tile.detailTris = detail->tris;
    tile.detailTriCount = detail->ntris;
    tile.walkableHeight = static_cast<float>(scene.headroom);
    tile.walkableRadius = static_cast<float>(scene.radius);
    tile.walkableClimb = static_cast<float>(scene.climb);
    std::copy_n(mesh->bmin, 3, tile.bmin);
    std::copy_n(mesh->bmax, 3, tile.bmax);
    tile.cs = cell;
    tile.ch = CELL_HEIGHT;
    tile.buildBvTree = true;
    unsigned char* data = nullptr;
    int size = 0;
    require(dtCreateNavMeshData(&tile, &data, &size), "build its tile");
    require(dtStatusSucceed(navmesh.init(data, size, DT_TILE_FREE_DATA)), "load its tile");
    return size;
}

class Planner {
public:
    explicit Planner(const dtNavMesh& navmesh) : navmesh(navmesh) {
        require(dtStatusSucceed(query.init(&navmesh, MAX_POLYGONS)), "make a query");
    }

    dtPolyRef polygon_at(const float* point) const {
        dtPolyRef polygon = 0;
        float nearest[3];
        query.findNearestPoly(point, REACH, &filter, &polygon, nearest);
        return polygon;
    }

    double by_search(const float* start, const float* goal, dtPolyRef last) {
        int count = 0;
        query.findPath(polygon_at(start), last, start, goal, &filter, path, &count, MAX_POLYGONS);
        return straighten(start, goal, last, count);
    }

    // One search outwards from the goal, after which each route follows its parents.
    void search_from(const float* goal, dtPolyRef last) {
        int count = 0;
        query.findPolysAroundCircle(last, goal, 1e6f, &filter, path, found_parents, nullptr, &count,
                                    MAX_POLYGONS);
        parents.assign(MAX_POLYGONS, 0);
        for (int found = 0; found < count; ++found) parent_of(path[found]) = found_parents[found];
    }

    double by_parents(const float* start, const float* goal, dtPolyRef last) {
        int count = 0;
        for (dtPolyRef at = polygon_at(start); at && count < MAX_POLYGONS; at = parent_of(at)) {
            path[count++] = at;
        }
        return straighten(start, goal, last, count);
    }

private:
    dtPolyRef& parent_of(dtPolyRef polygon) { return parents.at(navmesh.decodePolyIdPoly(polygon)); }

    double straighten(const float* start, const float* goal, dtPolyRef last, int polygons) {
        if (polygons == 0 || path[polygons - 1] != last) return -1;
        int count = 0;
        query.findStraightPath(start, goal, path, polygons, corners, nullptr, nullptr, &count, MAX_POLYGONS);
        double length = 0;
        for (const float* at = corners; at + 3 < corners + 3 * count; at += 3) {
            length += std::sqrt((at[3] - at[0]) * (at[3] - at[0]) + (at[5] - at[2]) * (at[5] - at[2]));
        }
        return length;
    }

    const dtNavMesh& navmesh;
    dtNavMeshQuery query;
    dtQueryFilter filter;
    dtPolyRef path[MAX_POLYGONS], found_parents[MAX_POLYGONS];
    std::vector<dtPolyRef> parents;
    float corners[3 * MAX_POLYGONS];
};

}  // namespace

int main() {
    Scene scene{};
    require(std::fread(&scene, sizeof scene, 1, stdin) == 1, "read its scene");
    const auto corners = read_points(3 * scene.triangles);
    const auto trips = read_points(2 * scene.trips), crowd = read_points(scene.crowd);

    Costs costs{};
    dtNavMesh navmesh;
    const std::clock_t started = std::clock();
    costs.bytes = bake(scene, corners, navmesh);
    costs.bake = static_cast<double>(std::clock() - started) / CLOCKS_PER_SEC;

    Planner planner(navmesh);
    std::vector<double> lengths(trips.size() / 6);
    costs.lone = seconds_of(5, [&] {
        for (size_t trip = 0; trip < lengths.size(); ++trip) {
            const float *start = &trips[6 * trip], *goal = start + 3;
            lengths[trip] = planner.by_search(start, goal, planner.polygon_at(goal));
        }
    }) / scene.trips;

    const float* goal = &trips[3];
    const dtPolyRef last = planner.polygon_at(goal);
    int by_searches = 0, by_one_search = 0;
    costs.crowd_by_searches = seconds_of(3, [&] {
        for (size_t at = 0; at < crowd.size(); at += 3) {
            by_searches += planner.by_search(&crowd[at], goal, last) >= 0;
        }
    }) / scene.crowd;
    costs.crowd_by_one_search = seconds_of(3, [&] {
        planner.search_from(goal, last);
        for (size_t at = 0; at < crowd.size(); at += 3) {
            by_one_search += planner.by_parents(&crowd[at], goal, last) >= 0;
        }
    }) / scene.crowd;
    require(by_one_search == by_searches, "route the same crowd both ways");

    std::fwrite(&costs, sizeof costs, 1, stdout);
    std::fwrite(lengths.data(), sizeof(double), lengths.size(), stdout);
}
