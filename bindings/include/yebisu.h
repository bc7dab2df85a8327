/* libyebisu: Sapporo2's Yebisu interface for order 6, in double, on mote. See docs/stars/grape.md.
 *
 * Its names clash with those of libsapporo, so a program links only one of the two.
 * Only one thread at a time may be in a call.
 * An error is printed on standard error, and ends the process with status 1. */
#ifndef MOTE_YEBISU_H
#define MOTE_YEBISU_H

#ifdef __cplusplus
extern "C" {
#endif

typedef struct {
    double x[3], v[3], acc[3], mass;
    double id; /* A whole number. A pair with equal ids is skipped. */
    double eps2;
} Predictor;

typedef struct {
    double acc[3], jerk[3], snap[3];
    double phi;  /* Minus the potential, so positive. G = 1. */
    int nn;      /* The nearest source's id, or -1. */
    float nn_r2; /* Its squared distance without softening, or infinity. */
} Force;

/* Start afresh, on the GPUs that sapporo2.config names, or all. */
void initialize(int ignored);
/* ndev > 0: the GPUs in list[ndev]. ndev < 0: any -ndev GPUs. ndev = 0: all. */
void initialize_special(int ndev, int *list);

/* Stores a source, with derivatives that are not divided by factorials. It acts from x until predict_all. */
void set_jp_2(int addr, double x[3], double v[3], double acc[3], double jerk[3], double snap[3],
              double crackle[3], double mass, double t, int id, double eps2);
void predict_all(double t, int nj);
void no_predict_all(double t, int nj); /* No effect: sources keep their last prediction. */
void pick_up_predictor_2(int addr, Predictor *predictor);

/* The forces of addresses 0 to nj - 1 on ni sinks. The first sink's eps2 softens every pair. */
void calc_force_on_predictors(int ni, Predictor sinks[], Force forces[], int nj);
/* Not supported, as in Sapporo2: it is an error. */
void calc_force_on_predictors_epsj(int ni, Predictor sinks[], Force forces[], int nj);

#ifdef __cplusplus
}
#endif

#endif
