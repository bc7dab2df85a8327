/* A client of every function in sapporo.h. Its argument names what to do. */
#include <limits.h>

#include "cluster.h"
#include "sapporo.h"

enum { SINKS = 37 };

static const double ROUNDED = 1e-5, EXACT = 1e-12;

static int cluster, id[SINKS], nn[SINKS];
static double x[SINKS][3], v[SINKS][3], a[SINKS][3], h2[SINKS], acc[SINKS][3], jerk[SINKS][3], pot[SINKS];
static Star sinks[SINKS];

static void choose_sinks(double time) {
    for (int i = 0; i < SINKS; i++) {
        sinks[i] = star_at(16 * i, time);
        id[i] = sinks[i].id;
        h2[i] = i == 0 ? 100 : 0.1;
        for (int axis = 0; axis < 3; axis++) {
            x[i][axis] = sinks[i].motion[0][axis];
            v[i][axis] = sinks[i].motion[1][axis];
            a[i][axis] = sinks[i].motion[2][axis];
        }
    }
}

static void store(int address, Star star) {
    double dt = 0.125, k18[3] = {7, 7, 7}, j6[3], a2[3];
    for (int axis = 0; axis < 3; axis++) a2[axis] = star.motion[2][axis] / 2, j6[axis] = star.motion[3][axis] / 6;
    CHECK(!g6_set_j_particle_(&cluster, &address, &star.id, &star.time, &dt, &star.mass, k18, j6, a2, star.motion[1], star.motion[0]));
}

static void load(void) {
    make_stars(4);
    for (int j = STARS - 1; j >= 0; j--) store(j, stars[j]);
}

static void calculate(int nj, int ni, double eps2) {
    g6calc_firsthalf_(&cluster, &nj, &ni, id, x, v, NULL, NULL, NULL, &eps2, h2);
    CHECK(!g6calc_lasthalf2_(&cluster, &nj, &ni, id, x, v, &eps2, h2, acc, jerk, pot, nn));
}

static void check_forces(int nj, double time, double eps2) {
    choose_sinks(time);
    CHECK(!g6_set_ti_(&cluster, &time));
    calculate(nj, SINKS, eps2);
    for (int i = 0; i < SINKS; i++) {
        Truth truth = truth_at(sinks[i], nj, time, eps2);
        CHECK(near(pot[i], truth.pot, ROUNDED) && near3(acc[i], truth.acc, ROUNDED));
        CHECK(near3(jerk[i], truth.jerk, ROUNDED) && nn[i] == truth.nearest);
    }
}

static void check_lists(double time) {
    int list[STARS + 1], room = STARS, n;
    CHECK(!g6_read_neighbour_list_(&cluster));
    for (int i = 0; i < SINKS; i++) {
        int inside = 0;
        CHECK(!g6_get_neighbour_list_(&cluster, &i, &room, &n, list));
        for (int j = STARS - 1; j >= 0; j--) {
            Star source = star_at(j, time);
            if (source.id != id[i] && distance_squared(&sinks[i], &source) < h2[i]) CHECK(inside < n && list[inside++] == source.id);
        }
        CHECK(n == inside);
    }
    int widest = 0, little = 5;
    list[little] = -7;
    CHECK(g6_get_neighbour_list_(&cluster, &widest, &little, &n, list) == 1 && n == STARS - 1 && list[little] == -7);
}

static void check_when_sources_move(double eps2) {
    double time = 0.75;
    choose_sinks(time);
    CHECK(!g6_set_ti_(&cluster, &time));

    /* Calls without sinks or sources leave the prediction to the next one. */
    pot[0] = 5;
    calculate(STARS, 0, eps2);
    CHECK(pot[0] == 5);
    calculate(0, 1, eps2);
    CHECK(pot[0] == 0 && acc[0][0] == 0 && jerk[0][2] == 0 && nn[0] == -1);
    store(5, stars[5]);
    calculate(STARS, 1, eps2);
    CHECK(near3(acc[0], truth_at(sinks[0], STARS, time, eps2).acc, ROUNDED));

    /* Stored again with no new time, it acts from where it is. */
    store(5, stars[5]);
    stars[5].time = time;
    calculate(STARS, 1, eps2);
    CHECK(near3(acc[0], truth_at(sinks[0], STARS, time, eps2).acc, ROUNDED));
}

static void use_grape6(void) {
    int nj = STARS, ni = SINKS, unit = 51, found_id;
    double eps2 = 1e-4, seen[6][3], mass, seen_eps2;
    CHECK(g6_npipes_() == 16384 && !g6_set_tunit_(&unit) && !g6_set_xunit_(&eps2));
    CHECK(!g6_initialize_jp_buffer_(&cluster, &nj) && !g6_reset_(&cluster) && !g6_reset_fofpga_(&cluster));
    load();
    CHECK(!g6_flush_jp_buffer_(&cluster));
    check_forces(STARS, 0.25, 0);
    check_lists(0.25);

    /* A first half that is never finished, as ph4 makes to flush its stores. */
    x[0][0] = NAN;
    g6calc_firsthalf_(&cluster, &nj, &ni, id, x, v, NULL, NULL, NULL, &eps2, NULL);
    stars[5].mass = 9;
    store(5, stars[5]);
    stars[5].mass = 0.25;
    store(5, stars[5]);
    check_forces(STARS - 101, 0.5, eps2);

    double first_pot = pot[0];
    CHECK(!g6calc_lasthalf_(&cluster, &nj, &ni, id, x, v, &eps2, h2, jerk, jerk, pot) && near(pot[0], first_pot, ROUNDED));

    get_j_part_data(5, nj, seen[0], seen[1], seen[2], seen[3], seen[4], seen[5], &mass, &seen_eps2, &found_id);
    Star moved = star_at(5, 0.5);
    for (int level = 0; level < 4; level++) CHECK(near3(seen[level], stars[5].motion[level], EXACT));
    CHECK(near3(seen[4], moved.motion[0], EXACT) && near3(seen[5], moved.motion[1], EXACT));
    CHECK(mass == 0.25 && seen_eps2 == eps2 && found_id == stars[5].id);

    check_when_sources_move(eps2);
    CHECK(!g6_close_(&cluster));
}

static void grape6(void) {
    CHECK(!g6_open_(&cluster));
    use_grape6();
}

static void grape6_twice(void) {
    int one_card_twice[] = {0, 0};
    grape6();
    CHECK(!g6_open_special(2, one_card_twice));
    use_grape6();
}

static void check_grape5(double eps2) {
    for (int i = 0; i < SINKS; i++) {
        Star sink = sinks[i];
        if (eps2 > 0) sink.id = -1;
        Truth truth = truth_at(sink, STARS, 0, eps2);
        CHECK(near(pot[i], truth.pot, ROUNDED) && near3(acc[i], truth.acc, ROUNDED));
    }
}

static void grape5(void) {
    static double xj[STARS][3], mj[STARS];
    make_stars(1);
    choose_sinks(0);
    for (int j = 0; j < STARS; j++) memcpy(xj[j], stars[j].motion[0], sizeof xj[j]), mj[j] = stars[j].mass;
    CHECK(g5_get_number_of_pipelines() == 16384 && g5_get_jmemsize() == INT_MAX);
    CHECK(g5_get_number_of_real_pipelines() == 1 && g5_get_pcibus_freq() == 1);
    g5_open();
    g5_close();
    CHECK(!g5_open_special(-1, NULL));
    g5_set_range(-1, 1, 1e-3);
    g5_set_n(STARS);
    g5_set_xmj(0, 100, xj, mj);
    g5_set_jp(100, STARS - 100, mj, xj);
    g5_set_eps_to_all(0.125);
    g5_calculate_force_on_x(x, acc, pot, SINKS);
    check_grape5(0.125 * 0.125);
    g5_set_eps2_to_all(0);
    g5_set_xi(SINKS, x);
    g5_run();
    g5_get_force(SINKS, acc, pot);
    check_grape5(0);
    g5_close();
}

static void store_sixth(int j) {
    double (*m)[3] = stars[j].motion;
    set_j_particle(j, m[0], m[1], m[2], m[3], m[4], m[5], stars[j].mass, stars[j].time, stars[j].id, j);
}

static void sixth(void) {
    int one_card_twice[] = {0, 0}, found_id;
    double eps2[SINKS] = {1e-4}, snap[SINKS][3], crackle[SINKS][3] = {{1}}, nn_r2[SINKS], seen[3][3], mass, seen_eps2;
    initialize();
    initialize_special(2, one_card_twice);
    make_stars(6);
    for (int j = 0; j < STARS; j++) store_sixth(j);
    predict_all(0.5, STARS);

    /* Stored after the prediction, it acts from where it is, whatever its time. */
    stars[1].time = -3;
    store_sixth(1);
    stars[1].time = 0.5;
    no_predict_all(9, STARS);

    choose_sinks(0.5);
    calc_force_on_predictors(SINKS, STARS, id, x, v, a, NULL, eps2, acc, jerk, snap, crackle, pot, nn, nn_r2);
    for (int i = 0; i < SINKS; i++) {
        Truth truth = truth_at(sinks[i], STARS, 0.5, eps2[0]);
        CHECK(near(pot[i], truth.pot, EXACT) && near3(acc[i], truth.acc, EXACT) && near3(jerk[i], truth.jerk, EXACT));
        CHECK(near3(snap[i], truth.snap, EXACT) && crackle[i][0] == 0);
        CHECK(nn[i] == truth.nearest && near(nn_r2[i], truth.nearest_r2, EXACT));
    }
    pick_up_predictor_2(16, &found_id, &mass, &seen_eps2, seen[0], seen[1], seen[2]);
    CHECK(found_id == id[1] && mass == stars[16].mass && seen_eps2 == 16);
    for (int level = 0; level < 3; level++) CHECK(near3(seen[level], sinks[1].motion[level], EXACT));
}

static void close_at_exit(void) { g6_close_(&cluster); }

/* Each of these must end the process. */
static void make_mistake(const char *name) {
    int nj = STARS, ni = 2, pipe = 1, n;
    double eps2 = 0;
    if (!strcmp(name, "closed")) load();
    if (!strcmp(name, "unsoftened")) g5_open(), g5_set_n(0), g5_calculate_force_on_x(x, acc, pot, 1);
    g6_open_(&cluster);
    atexit(close_at_exit);
    load();
    choose_sinks(0);
    if (!strcmp(name, "address")) store(-1, stars[0]);
    if (!strcmp(name, "null")) g6calc_firsthalf_(&cluster, &nj, &ni, id, NULL, v, NULL, NULL, NULL, &eps2, h2);
    if (!strcmp(name, "unstarted")) g6calc_lasthalf_(&cluster, &nj, &ni, id, x, v, &eps2, h2, acc, jerk, pot);
    calculate(STARS, 1, 0);
    if (!strcmp(name, "more")) g6calc_lasthalf_(&cluster, &nj, &ni, id, x, v, &eps2, h2, acc, jerk, pot);
    if (!strcmp(name, "pipe")) g6_get_neighbour_list_(&cluster, &pipe, &ni, &n, nn);
    if (!strcmp(name, "coincident")) memcpy(x[0], stars[1].motion[0], sizeof x[0]), calculate(STARS, 1, 0);
}

int main(int count, char **words) {
    CHECK(count == 2);
    if (!strcmp(words[1], "grape6")) grape6();
    else if (!strcmp(words[1], "grape6-twice")) grape6_twice();
    else if (!strcmp(words[1], "grape5")) grape5();
    else if (!strcmp(words[1], "sixth")) sixth();
    else if (!strcmp(words[1], "count")) printf("%d\n", get_device_count());
    else make_mistake(words[1]);
    return 0;
}
