/* libsapporo: the GRAPE-6, GRAPE-5 and 6th-order interfaces of Sapporo2, on mote. See docs/stars/grape.md.
 *
 * The library keeps sources at addresses 0 to nj - 1, and sums their gravity at ni sinks, with G = 1.
 * Arrays of sinks hold ni elements. A pair with equal ids is skipped. Potentials are negative.
 * Only one thread at a time may be in a call of an interface.
 * An error is printed on standard error, and ends the process with status 1. */
#ifndef MOTE_SAPPORO_H
#define MOTE_SAPPORO_H

#ifdef __cplusplus
extern "C" {
#endif

/* How many GPUs the driver sees. Zero without one. */
int get_device_count(void);

/* ---- GRAPE-6: order 4. `cluster` is never read. Functions return 0 unless stated. ---- */

/* Start afresh, on the GPUs that sapporo2.config names, or all. */
int g6_open_(int *cluster);
/* ndev > 0: the GPUs in list[ndev]. ndev < 0: any -ndev GPUs. ndev = 0: all. */
int g6_open_special(int ndev, int *list);
int g6_close_(int *cluster);
/* 16384. More sinks in a call are accepted too. */
int g6_npipes_(void);

/* The next g6calc_firsthalf_ predicts all sources to time t. */
int g6_set_ti_(int *cluster, double *t);
/* a2 is acceleration / 2 and j6 is jerk / 6, at time tj. dtj and k18 are never read.
 * Until the next g6_set_ti_ the source acts from x. */
int g6_set_j_particle_(int *cluster, int *addr, int *id, double *tj, double *dtj, double *mass,
                       double k18[3], double j6[3], double a2[3], double v[3], double x[3]);

/* Starts a calculation. eps2 is one number. h2 holds the squared radii of the neighbour lists, or is null.
 * aold, j6old and phiold are never read. */
void g6calc_firsthalf_(int *cluster, int *nj, int *ni, int id[], double x[][3], double v[][3],
                       double aold[][3], double j6old[][3], double phiold[], double *eps2, double h2[]);
/* Waits for it. Of the inputs only ni is read. With nj = 0 the outputs are zero. */
int g6calc_lasthalf_(int *cluster, int *nj, int *ni, int id[], double x[][3], double v[][3], double *eps2,
                     double h2[], double acc[][3], double jerk[][3], double pot[]);
/* Also gives the id of each sink's nearest source, or -1. */
int g6calc_lasthalf2_(int *cluster, int *nj, int *ni, int id[], double x[][3], double v[][3], double *eps2,
                      double h2[], double acc[][3], double jerk[][3], double pot[], int nn[]);

/* Finds the last calculation's lists. Returns 1 only if together they would exceed 2^28 entries. */
int g6_read_neighbour_list_(int *cluster);
/* The ids, ascending, of the n sources with r.r < h2[ipipe]. Writes at most maxlen. Returns 1 if n >= maxlen. */
int g6_get_neighbour_list_(int *cluster, int *ipipe, int *maxlen, int *n, int list[]);

/* A source as stored (acc and jerk undivided) and as last predicted, and the last calculation's eps2. */
void get_j_part_data(int addr, int nj, double x[3], double v[3], double acc[3], double jerk[3],
                     double xpred[3], double vpred[3], double *mass, double *eps2, int *id);

/* No effect. */
int g6_set_tunit_(void *unit);
int g6_set_xunit_(void *unit);
int g6_initialize_jp_buffer_(int *cluster, int *size);
int g6_flush_jp_buffer_(int *cluster);
int g6_reset_(int *cluster);
int g6_reset_fofpga_(int *cluster);

/* ---- GRAPE-5: order 2. Without ids, pot includes a particle's own -m / eps, unless eps is 0. ---- */

void g5_open(void);
int g5_open_special(int ndev, int *list);
void g5_close(void);

/* The number of sources and one of the two softenings must be set before a calculation. */
void g5_set_n(int nj);
void g5_set_eps_to_all(double eps);
void g5_set_eps2_to_all(double eps2);
/* Store addresses addr to addr + n - 1, from x[addr] and m[addr] on. */
void g5_set_xmj(int addr, int n, double x[][3], double m[]);
void g5_set_jp(int addr, int n, double m[], double x[][3]);

void g5_calculate_force_on_x(double x[][3], double acc[][3], double pot[], int ni);
/* The same in steps: start, no effect, wait. */
void g5_set_xi(int ni, double x[][3]);
void g5_run(void);
void g5_get_force(int ni, double acc[][3], double pot[]);

void g5_set_range(double xmin, double xmax, double mmin); /* No effect. */
int g5_get_number_of_pipelines(void);                     /* 16384 */
int g5_get_jmemsize(void);                                /* INT_MAX */
int g5_get_number_of_real_pipelines(void);                /* 1 */
int g5_get_pcibus_freq(void);                             /* 1 */

/* ---- Order 6, in double. Derivatives are not divided by factorials. ---- */

void initialize(void);
void initialize_special(int ndev, int *list);
/* Until the next predict_all the source acts from x. Its eps2 is only handed back. */
void set_j_particle(int addr, double x[3], double v[3], double acc[3], double jerk[3], double snap[3],
                    double crackle[3], double mass, double t, int id, double eps2);
void predict_all(double t, int nj);
void no_predict_all(double t, int nj); /* No effect: sources keep their last prediction. */
void pick_up_predictor_2(int addr, int *id, double *mass, double *eps2, double x[3], double v[3],
                         double acc[3]);
/* eps2[0] softens every pair, and mass is never read. crackle is zeroed. nn is the nearest source's id, or -1,
 * and nn_r2 its squared distance without softening, or infinity. */
void calc_force_on_predictors(int ni, int nj, int id[], double x[][3], double v[][3], double acc[][3],
                              double mass[], double eps2[], double acc_out[][3], double jerk[][3],
                              double snap[][3], double crackle[][3], double pot[], int nn[], double nn_r2[]);

#ifdef __cplusplus
}
#endif

#endif
