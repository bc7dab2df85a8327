/* A client of every function in yebisu.h. The argument `epsj` makes it call the one that is refused. */
#include "cluster.h"
#include "yebisu.h"

enum { SINKS = 5 };

int main(int count, char **words) {
    const double exact = 1e-12, eps2 = 1e-4;
    Predictor sinks[SINKS];
    Force forces[SINKS];
    CHECK(count == 2 && sizeof(Predictor) == 96 && sizeof(Force) == 88);
    initialize_special(-1, NULL);
    initialize(12345);
    make_stars(6);
    for (int j = 0; j < STARS; j++) {
        double (*m)[3] = stars[j].motion;
        set_jp_2(j, m[0], m[1], m[2], m[3], m[4], m[5], stars[j].mass, stars[j].time, stars[j].id, eps2);
    }
    predict_all(0.5, STARS);
    no_predict_all(9, STARS);
    for (int i = 0; i < SINKS; i++) pick_up_predictor_2(i, &sinks[i]);
    if (!strcmp(words[1], "epsj")) calc_force_on_predictors_epsj(SINKS, sinks, forces, STARS);
    calc_force_on_predictors(SINKS, sinks, forces, STARS);

    for (int i = 0; i < SINKS; i++) {
        Star sink = star_at(i, 0.5);
        Truth truth = truth_at(sink, STARS, 0.5, eps2);
        Star nearest = star_at(STARS - truth.nearest / 3, 0.5);
        CHECK(sinks[i].id == sink.id && sinks[i].mass == sink.mass && sinks[i].eps2 == eps2);
        CHECK(near(forces[i].phi, -truth.pot, exact) && near3(forces[i].acc, truth.acc, exact));
        CHECK(near3(forces[i].jerk, truth.jerk, exact) && near3(forces[i].snap, truth.snap, exact));
        CHECK(forces[i].nn == truth.nearest && near(forces[i].nn_r2, distance_squared(&sink, &nearest), 1e-7));
    }
    return 0;
}
