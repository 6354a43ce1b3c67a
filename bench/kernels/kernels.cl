// The kernels that `compare_kernels.py` times. None depends on the order in which work-items run.

kernel void saxpy(global float *y, global const float *x, float a)
{
    size_t i = get_global_id(0);
    y[i] = a * x[i] + y[i];
}

kernel void reduce(global float *sums, global const float *values, local float *partial, int count)
{
    int own = get_local_id(0);
    float sum = 0;
    for (int i = get_global_id(0); i < count; i += get_global_size(0))
        sum += values[i];
    partial[own] = sum;
    for (int step = get_local_size(0) / 2; step > 0; step /= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (own < step)
            partial[own] += partial[own + step];
    }
    if (own == 0)
        sums[get_group_id(0)] = partial[0];
}

// Hillis and Steele's inclusive scan of each workgroup's values, between two buffers.
kernel void scan(global int *sums, global const int *values, local int *from, local int *to)
{
    int own = get_local_id(0);
    from[own] = values[get_global_id(0)];
    for (int step = 1; step < get_local_size(0); step *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        to[own] = own >= step ? from[own] + from[own - step] : from[own];
        local int *other = from;
        from = to;
        to = other;
    }
    sums[get_global_id(0)] = from[own];
}

#define TILE 16

kernel void matmul(global float *product, global const float *a, global const float *b, int size)
{
    local float a_tile[TILE][TILE], b_tile[TILE][TILE];
    int x = get_local_id(0), y = get_local_id(1), column = get_global_id(0), row = get_global_id(1);
    float sum = 0;
    for (int first = 0; first < size; first += TILE) {
        a_tile[y][x] = a[row * size + first + x];
        b_tile[y][x] = b[(first + y) * size + column];
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = 0; k < TILE; k++)
            sum += a_tile[y][k] * b_tile[k][x];
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    product[row * size + column] = sum;
}

kernel void transpose(global float *target, global const float *source, int size)
{
    local float tile[TILE][TILE + 1];
    int x = get_local_id(0), y = get_local_id(1);
    tile[y][x] = source[get_global_id(1) * size + get_global_id(0)];
    barrier(CLK_LOCAL_MEM_FENCE);
    target[(get_group_id(0) * TILE + y) * size + get_group_id(1) * TILE + x] = tile[x][y];
}

kernel void stencil(global float *next, global const float *now, int size)
{
    int x = get_global_id(0), y = get_global_id(1), i = y * size + x;
    if (x == 0 || y == 0 || x == size - 1 || y == size - 1)
        return;
    next[i] = now[i] + 0.2f * (now[i - 1] + now[i + 1] + now[i - size] + now[i + size] - 4 * now[i]);
}

constant float binomial[7] = {1, 6, 15, 20, 15, 6, 1};

kernel void blur(global uchar4 *target, global const uchar4 *source, int size)
{
    int x = get_global_id(0), y = get_global_id(1);
    float4 sum = 0;
    for (int i = 0; i < 7; i++)
        sum += binomial[i] * convert_float4(source[y * size + clamp(x + i - 3, 0, size - 1)]);
    target[y * size + x] = convert_uchar4_sat_rte(sum / 64);
}

static void order(local int *first, local int *second, bool ascending)
{
    int low = min(*first, *second), high = max(*first, *second);
    *first = ascending ? low : high;
    *second = ascending ? high : low;
}

// Each workgroup sorts twice as many keys as it has work-items.
kernel void bitonic_sort(global int *keys, local int *part)
{
    uint own = get_local_id(0), count = 2 * get_local_size(0);
    keys += get_group_id(0) * count;
    event_t copied = async_work_group_copy(part, keys, count, 0);
    wait_group_events(1, &copied);
    for (uint run = 2; run <= count; run *= 2) {
        for (uint step = run / 2; step > 0; step /= 2) {
            uint first = 2 * own - (own & (step - 1));
            order(&part[first], &part[first + step], (first & run) == 0);
            barrier(CLK_LOCAL_MEM_FENCE);
        }
    }
    copied = async_work_group_copy(keys, part, count, 0);
    wait_group_events(1, &copied);
}

// Stockham's transform, of twice as many points as a workgroup has work-items.
kernel void fft(global float2 *signal, local float2 *points)
{
    int own = get_local_id(0), pairs = get_local_size(0);
    signal += get_group_id(0) * 2 * pairs;
    float2 even = signal[own], odd = signal[own + pairs];
    for (int span = 1; span <= pairs; span *= 2) {
        int k = own & (span - 1);
        float cosine, sine = sincos(-M_PI_F * k / span, &cosine);
        odd = (float2)(odd.x * cosine - odd.y * sine, odd.x * sine + odd.y * cosine);
        barrier(CLK_LOCAL_MEM_FENCE);
        points[2 * own - k] = even + odd;
        points[2 * own - k + span] = even - odd;
        barrier(CLK_LOCAL_MEM_FENCE);
        even = points[own];
        odd = points[own + pairs];
    }
    signal[own] = even;
    signal[own + pairs] = odd;
}

kernel void histogram(global int *counts, global const uchar *bytes, int count)
{
    local int own_counts[256];
    own_counts[get_local_id(0)] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    int share = count / get_num_groups(0), first = get_group_id(0) * share;
    for (int i = get_local_id(0); i < share; i += get_local_size(0))
        atomic_inc(&own_counts[bytes[first + i]]);
    barrier(CLK_LOCAL_MEM_FENCE);
    atomic_add(&counts[get_local_id(0)], own_counts[get_local_id(0)]);
}

kernel void nbody(global float4 *pulls, global const float4 *bodies, int count)
{
    float3 own = bodies[get_global_id(0)].xyz, pull = 0;
    for (int i = 0; i < count; i++) {
        float3 way = bodies[i].xyz - own;
        float nearness = rsqrt(dot(way, way) + 0.01f);
        pull += way * (bodies[i].w * nearness * nearness * nearness);
    }
    pulls[get_global_id(0)] = (float4)(pull, 0);
}

static float normal_distribution(float x)
{
    float k = 1 / (1 + 0.2316419f * fabs(x));
    float series = k * (0.31938153f + k * (-0.356563782f + k * (1.781477937f + k * (-1.821255978f + k * 1.330274429f))));
    float tail = 0.39894228f * exp(-0.5f * x * x) * series;
    return x > 0 ? 1 - tail : tail;
}

kernel void black_scholes(global float *calls, global const float *moneyness, float years, float rate, float volatility)
{
    float price = 100 + 50 * moneyness[get_global_id(0)], spread = volatility * sqrt(years);
    float d = (log(price / 100) + (rate + 0.5f * volatility * volatility) * years) / spread;
    calls[get_global_id(0)] = price * normal_distribution(d) - 100 * exp(-rate * years) * normal_distribution(d - spread);
}

// In fixed point, so that every implementation takes the same number of steps.
kernel void mandelbrot(global int *steps, int size)
{
    int2 c = (int2)(get_global_id(0), get_global_id(1)) * 12288 / size - (int2)(8192, 6144), z = 0;
    int step = 0;
    for (; step < 100 && z.x * z.x + z.y * z.y < (4 << 24); step++)
        z = ((int2)(z.x * z.x - z.y * z.y, 2 * z.x * z.y) >> 12) + c;
    steps[get_global_id(1) * size + get_global_id(0)] = step;
}

// Rows of 1 to 16 entries, at scattered columns.
kernel void sparse_product(global float *y, global const float *entries, global const int *columns,
                           global const float *x, int size)
{
    int row = get_global_id(0), first = 16 * row;
    float sum = 0;
    for (int i = first; i <= first + (columns[first] & 15); i++)
        sum += entries[i] * x[columns[i] & (size - 1)];
    y[row] = sum;
}
