/* A made-up cluster, and its gravity by direct sums in long double. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define CHECK(condition) ((condition) ? (void)0 : (fprintf(stderr, "line %d: %s\n", __LINE__, #condition), exit(3)))

enum { STARS = 600 };

/* motion[k] is derivative k of the position. */
typedef struct { int id; double mass, time, motion[6][3]; } Star;
typedef struct { double pot, acc[3], jerk[3], snap[3], nearest_r2; int nearest; } Truth;

static Star stars[STARS];

static double uniform(void) {
    static unsigned long long state = 2026;
    state = state * 6364136223846793005ULL + 1442695040888963407ULL;
    return (state >> 11) * 0x1p-53;
}

/* Ids fall as addresses rise. Derivatives from number `levels` on are zero. */
static void make_stars(int levels) {
    memset(stars, 0, sizeof stars);
    for (int j = 0; j < STARS; j++) {
        stars[j].id = 3 * (STARS - j);
        stars[j].mass = (0.5 + uniform()) / STARS;
        stars[j].time = uniform() / 8;
        for (int k = 0; k < 3 * levels; k++) stars[j].motion[k / 3][k % 3] = 2 * uniform() - 1;
    }
}

static Star star_at(int j, double time) {
    Star moved = stars[j];
    for (int level = 0; level < 6; level++) {
        double factor = 1;
        for (int k = 1; level + k < 6; k++) {
            factor *= (time - stars[j].time) / k;
            for (int axis = 0; axis < 3; axis++) moved.motion[level][axis] += factor * stars[j].motion[level + k][axis];
        }
    }
    return moved;
}

static long double dot(const long double *a, const long double *b) { return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]; }

static double distance_squared(const Star *a, const Star *b) {
    long double r[3];
    for (int axis = 0; axis < 3; axis++) r[axis] = b->motion[0][axis] - a->motion[0][axis];
    return dot(r, r);
}

static Truth truth_at(Star sink, int nj, double time, double eps2) {
    Truth sum = {.nearest = -1, .nearest_r2 = INFINITY};
    for (int j = 0; j < nj; j++) {
        Star source = star_at(j, time);
        if (source.id == sink.id) continue;
        long double d[3][3], *r = d[0], *v = d[1], *a = d[2];
        for (int k = 0; k < 9; k++) d[k / 3][k % 3] = source.motion[k / 3][k % 3] - sink.motion[k / 3][k % 3];
        long double s2 = dot(r, r) + eps2, weight = source.mass / (s2 * sqrtl(s2));
        long double alpha = dot(r, v) / s2, beta = (dot(v, v) + dot(r, a)) / s2 + alpha * alpha;
        sum.pot -= weight * s2;
        for (int axis = 0; axis < 3; axis++) {
            long double acc = weight * r[axis], jerk = weight * v[axis] - 3 * alpha * acc;
            sum.acc[axis] += acc;
            sum.jerk[axis] += jerk;
            sum.snap[axis] += weight * a[axis] - 6 * alpha * jerk - 3 * beta * acc;
        }
        if (dot(r, r) < sum.nearest_r2) sum.nearest_r2 = dot(r, r), sum.nearest = source.id;
    }
    return sum;
}

static int near(double found, double truth, double tolerance) { return fabs(found - truth) <= tolerance * fabs(truth); }

static int near3(const double *found, const double *truth, double tolerance) {
    double error = hypot(hypot(found[0] - truth[0], found[1] - truth[1]), found[2] - truth[2]);
    return error <= tolerance * hypot(hypot(truth[0], truth[1]), truth[2]);
}
