/* Functions for each way in which the System V ABI passes an argument or a result. */
#include <errno.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
  int64_t count;
  double weight;
} Mixed;

typedef struct {
  double x, y;
} Point;

typedef struct {
  int64_t values[5];
} Large;

int8_t narrow_byte(int32_t value) { return (int8_t)value; }
uint16_t narrow_char(int32_t value) { return (uint16_t)value; }
bool is_odd(int64_t value) { return value % 2 != 0; }
float half(float value) { return value / 2; }

/* More of each kind than there are registers. */
#define MANY                                                                                          \
  int8_t, double, int16_t, float, int32_t, double, int64_t, double, int32_t, double, int32_t, double, \
      int8_t, double, int64_t, double, float, double

double many(int8_t a, double b, int16_t c, float d, int32_t e, double f, int64_t g, double h, int32_t i,
            double j, int32_t k, double l, int8_t m, double n, int64_t o, double p, float q, double r) {
  const double all[] = {a, b, c, d, e, f, (double)g, h, i, j, k, l, m, n, (double)o, p, q, r};
  double sum = 0;
  for (unsigned index = 0; index < sizeof all / sizeof *all; ++index) sum = 3 * sum + all[index];
  return sum;
}

Mixed scale_mixed(Mixed value, int32_t factor) {
  return (Mixed){value.count * factor, value.weight * factor};
}
Point swap_point(Point point) { return (Point){point.y, point.x}; }

Large reverse_large(Large large) {
  Large reversed;
  for (int index = 0; index < 5; ++index) reversed.values[index] = large.values[4 - index];
  return reversed;
}

int32_t fail_with(int32_t error) {
  errno = error;
  return -1;
}

int64_t sum_and_clear(int32_t* values, int32_t count) {
  int64_t sum = 0;
  for (int32_t index = 0; index < count; ++index) {
    sum += values[index];
    values[index] = 0;
  }
  return sum;
}

double call_many(double (*function)(MANY)) {
  return function(-1, 2, -3, 4, -5, 6, -7, 8, -9, 10, -11, 12, -13, 14, -15, 16, 17, 18);
}

double call_mixed(Mixed (*function)(Mixed)) {
  const Mixed result = function((Mixed){3, 0.5});
  return (double)result.count + result.weight;
}

double call_point(Point (*function)(Point)) {
  const Point result = function((Point){1.5, 2.5});
  return 100 * result.x + result.y;
}

int64_t call_large(Large (*function)(Large)) { return function((Large){{1, 2, 3, 4, 5}}).values[3]; }

static void* call_twice(void* argument) {
  void (**function)(void) = argument;
  (*function)();
  (*function)();
  return NULL;
}

void call_on_new_thread(void (*function)(void)) {
  pthread_t thread;
  if (pthread_create(&thread, NULL, call_twice, (void*)&function) == 0) pthread_join(thread, NULL);
}
