/* Converts between a texel's bits and its channels, as "Fixed-Point Data Conversions" and "Image Format Conversion"
 * in the specification say. This is the only code that does: clears fold it on constants, and blits run it. */
#include "compiler/lower/texel/format.h"

enum { HALF_MANTISSA_BITS = 10, SMALL_EXPONENT_BITS = 5, SMALL_EXPONENT_BIAS = 15 };
enum { FLOAT_MANTISSA_BITS = 23, FLOAT_EXPONENT_BIAS = 127 };
enum { SHARED_MANTISSA_BITS = 9 };

static uint32_t largest_code(uint32_t bits)
{
    return UINT32_MAX >> (32 - bits);
}

/* code / largest. One product is within an ULP; a second, with the reciprocal's remainder, rounds correctly. Bytes get
 * by with one where that makes the largest code exactly 1. */
static struct ir_value *normalize(struct ir_builder *b, struct ir_value *code, uint32_t largest)
{
    struct ir_value *number = ir_i2f32(b, code);
    float reciprocal = 1.0F / (float)largest;
    if (largest <= UINT8_MAX && reciprocal * (float)largest == 1.0F)
        return ir_fmul_imm(b, number, reciprocal);
    struct ir_value *correction = ir_fmul_imm(b, number, 1.0 / largest - reciprocal);
    return ir_ffma(b, number, ir_f32(b, reciprocal), correction);
}

struct ir_value *lower_unorm_to_float(struct ir_builder *b, struct ir_value *code, uint32_t bits)
{
    return normalize(b, code, largest_code(bits));
}

struct ir_value *lower_snorm_to_float(struct ir_builder *b, struct ir_value *code, uint32_t bits)
{
    return ir_fmax_imm(b, normalize(b, code, largest_code(bits - 1)), -1);
}

struct ir_value *lower_float_to_unorm(struct ir_builder *b, struct ir_value *value, uint32_t bits)
{
    return ir_round2i32(b, ir_fmul_imm(b, ir_saturate(b, value), largest_code(bits)));
}

struct ir_value *lower_float_to_snorm(struct ir_builder *b, struct ir_value *value, uint32_t bits)
{
    struct ir_value *number = ir_select(b, ir_isnan(b, value), ir_f32(b, 0), value);
    return ir_round2i32(b, ir_fmul_imm(b, ir_fclamp(b, number, ir_f32(b, -1), ir_f32(b, 1)), largest_code(bits - 1)));
}

/* result_scale * p(x * argument_scale), with the scales folded into the coefficients, which are lowest first. */
static struct ir_value *polynomial(struct ir_builder *b, struct ir_value *x, const double *coefficients, uint32_t count,
                                   double argument_scale, double result_scale)
{
    struct ir_value *sum = NULL;
    for (uint32_t power = count; power-- > 0;) {
        double scaled = coefficients[power] * result_scale;
        for (uint32_t i = 0; i < power; i++)
            scaled *= argument_scale;
        struct ir_value *coefficient = ir_f32(b, (float)scaled);
        sum = sum ? ir_ffma(b, sum, x, coefficient) : coefficient;
    }
    return sum;
}

struct ir_value *lower_srgb8_to_linear(struct ir_builder *b, struct ir_value *code)
{
    /* A weighted minimax fit of ((x + 0.055) / 1.055)^2.4 at the codes from 11 up, held to 1 at 1. It is within 0.00018
     * of the curve, and within 0.03 of the distance between two codes. */
    static const double curve[] = {0.00091135,         0.03297532262662153, 0.517144997418909,
                                   0.6743629298394131, -0.3160034574179057, 0.0906089838535662};
    struct ir_value *number = ir_i2f32(b, code);
    struct ir_value *curved = polynomial(b, number, curve, ARRAY_COUNT(curve), 1.0 / 255, 1);
    struct ir_value *straight = ir_fmul_imm(b, number, 1 / (255 * 12.92));
    return ir_select(b, ir_flt_imm(b, number, 0.04045 * 255), straight, curved);
}

struct ir_value *lower_linear_to_srgb8(struct ir_builder *b, struct ir_value *value)
{
    /* A minimax fit of 1.055 * x^(1 / 2.4) - 0.055 in the square root of x, within 0.02 of a code. */
    static const double curve[] = {-0.043734671170504,  1.6223094175471886, -2.406919983341517,  6.4261799659502135,
                                   -11.526695627945973, 12.417179096183034, -7.2366204819121815, 1.7483022846897394};
    struct ir_value *linear = ir_saturate(b, value);
    struct ir_value *curved = polynomial(b, ir_fsqrt(b, linear), curve, ARRAY_COUNT(curve), 1, 255);
    struct ir_value *straight = ir_fmul_imm(b, linear, 255 * 12.92);
    return ir_round2i32(b, ir_select(b, ir_flt_imm(b, linear, 0.0031308), straight, curved));
}

/* Unsigned floats of 10 and 11 bits are halves without a sign and with a shorter mantissa. */
static struct ir_value *ufloat_to_float(struct ir_builder *b, struct ir_value *code, uint32_t bits)
{
    return ir_half2f(b, ir_ishl_imm(b, code, SMALL_EXPONENT_BITS + HALF_MANTISSA_BITS - bits));
}

/* Rounds to nearest even. Negative numbers become zero, and finite ones stay finite. */
static struct ir_value *float_to_ufloat(struct ir_builder *b, struct ir_value *value, uint32_t bits)
{
    const uint32_t mantissa_bits = bits - SMALL_EXPONENT_BITS, dropped_bits = FLOAT_MANTISSA_BITS - mantissa_bits;
    const uint32_t infinity = largest_code(SMALL_EXPONENT_BITS) << mantissa_bits;
    const uint32_t rebias = (FLOAT_EXPONENT_BIAS - SMALL_EXPONENT_BIAS) << FLOAT_MANTISSA_BITS;
    const float largest = util_float_from_bits(((infinity - 1) << dropped_bits) + rebias);

    struct ir_value *finite = ir_fclamp(b, value, ir_f32(b, 0), ir_f32(b, largest));
    struct ir_value *finite_bits = ir_as_u32(b, finite);
    struct ir_value *odd = ir_ubits(b, finite_bits, dropped_bits, 1);
    struct ir_value *biased = ir_iadd_imm(b, finite_bits, largest_code(dropped_bits - 1) - rebias);
    struct ir_value *normal = ir_ushr_imm(b, ir_iadd(b, biased, odd), dropped_bits);
    struct ir_value *denormal = ir_round2i32(b, ir_fmul_imm(b, finite, 0x1p14 * (1 << mantissa_bits)));

    struct ir_value *code = ir_select(b, ir_flt_imm(b, finite, 0x1p-14), denormal, normal);
    code = ir_select(b, ir_feq_imm(b, value, __builtin_inf()), ir_u32(b, infinity), code);
    return ir_select(b, ir_isnan(b, value), ir_u32(b, largest_code(bits)), code);
}

/* 2^(exponent + offset), for a result that is a normal float. */
static struct ir_value *power_of_two(struct ir_builder *b, struct ir_value *exponent, int32_t offset)
{
    return ir_as_f32(b, ir_ishl_imm(b, ir_iadd_imm(b, exponent, offset + FLOAT_EXPONENT_BIAS), FLOAT_MANTISSA_BITS));
}

static void unpack_shared_exponent(struct ir_builder *b, struct ir_value *word, struct ir_value *channels[4])
{
    struct ir_value *exponent = ir_ushr_imm(b, word, 3 * SHARED_MANTISSA_BITS);
    struct ir_value *scale = power_of_two(b, exponent, -SMALL_EXPONENT_BIAS - SHARED_MANTISSA_BITS);
    for (uint32_t i = 0; i < 3; i++)
        channels[i] = ir_fmul(b, ir_i2f32(b, ir_ubits(b, word, i * SHARED_MANTISSA_BITS, SHARED_MANTISSA_BITS)), scale);
    channels[3] = ir_f32(b, 1);
}

static struct ir_value *pack_shared_exponent(struct ir_builder *b, struct ir_value *const channels[4])
{
    struct ir_value *clamped[3], *largest = ir_f32(b, 0x1p-16F);
    for (uint32_t i = 0; i < 3; i++) {
        clamped[i] = ir_fclamp(b, ir_bitcast(b, channels[i], IR_F32), ir_f32(b, 0), ir_f32(b, 0x1.ffp15F));
        largest = ir_fmax(b, largest, clamped[i]);
    }
    /* Rounding the largest channel first carries into its exponent exactly when its mantissa would overflow. */
    struct ir_value *rounded = ir_iadd_imm(b, ir_as_u32(b, largest), 1 << (FLOAT_MANTISSA_BITS - SHARED_MANTISSA_BITS));
    struct ir_value *exponent =
        ir_iadd_imm(b, ir_ushr_imm(b, rounded, FLOAT_MANTISSA_BITS), SMALL_EXPONENT_BIAS + 1 - FLOAT_EXPONENT_BIAS);
    struct ir_value *scale = power_of_two(b, ir_ineg(b, exponent), SMALL_EXPONENT_BIAS + SHARED_MANTISSA_BITS);

    struct ir_value *word = ir_ishl_imm(b, exponent, 3 * SHARED_MANTISSA_BITS);
    for (uint32_t i = 0; i < 3; i++) {
        struct ir_value *mantissa = ir_f2i32(b, ir_ffma(b, clamped[i], scale, ir_f32(b, 0.5F)));
        word = ir_ior(b, word, ir_ishl_imm(b, mantissa, i * SHARED_MANTISSA_BITS));
    }
    return word;
}

static enum format_numeric channel_numeric(const struct format_info *format, uint32_t index)
{
    return format->numeric == FORMAT_SRGB && index == 3 ? FORMAT_UNORM : format->numeric;
}

static bool has_sign(enum format_numeric numeric)
{
    return numeric == FORMAT_SNORM || numeric == FORMAT_SSCALED || numeric == FORMAT_SINT;
}

static struct ir_value *unpack_channel(struct ir_builder *b, struct format_channel channel, enum format_numeric numeric,
                                       struct ir_value *const *words)
{
    const uint32_t bits = channel.bits, shift = channel.shift % 32;
    struct ir_value *code = words[channel.shift / 32];
    if (bits == 64) {
        code = ir_pack64(b, code, words[channel.shift / 32 + 1]);
        return numeric == FORMAT_SFLOAT ? ir_as_f64(b, code) : code;
    }
    if (numeric == FORMAT_SFLOAT)
        return bits == 32 ? ir_as_f32(b, code) : ir_half2f(b, ir_ushr_imm(b, code, shift));
    if (bits < 32)
        code = has_sign(numeric) ? ir_ibits(b, code, shift, bits) : ir_ubits(b, code, shift, bits);

    switch (numeric) {
    case FORMAT_UNORM: return lower_unorm_to_float(b, code, bits);
    case FORMAT_SNORM: return lower_snorm_to_float(b, code, bits);
    case FORMAT_USCALED:
    case FORMAT_SSCALED: return ir_i2f32(b, code);
    case FORMAT_UFLOAT: return ufloat_to_float(b, code, bits);
    case FORMAT_SRGB: return lower_srgb8_to_linear(b, code);
    default: return code;
    }
}

void lower_unpack(struct ir_builder *b, const struct format_info *format, struct ir_value *const *words,
                  struct ir_value *channels[4])
{
    if (format->kind == FORMAT_SHARED_EXPONENT) {
        unpack_shared_exponent(b, words[0], channels);
        return;
    }
    assert(format->kind == FORMAT_PLAIN || format->kind == FORMAT_SUBSAMPLED);
    bool wide = format->channels[0].bits == 64;
    for (uint32_t i = 0; i < 4; i++) {
        bool is_alpha = i == 3;
        if (format->channels[i].bits)
            channels[i] = unpack_channel(b, format->channels[i], channel_numeric(format, i), words);
        else if (format_is_integer(format))
            channels[i] = wide ? ir_u64(b, is_alpha) : ir_u32(b, is_alpha);
        else
            channels[i] = wide ? ir_f64(b, is_alpha) : ir_f32(b, is_alpha);
    }
}

/* The code may have bits set above the channel's. */
static struct ir_value *encode_channel(struct ir_builder *b, uint32_t bits, enum format_numeric numeric,
                                       struct ir_value *channel)
{
    if (numeric == FORMAT_UINT || numeric == FORMAT_SINT || bits == 32)
        return ir_bitcast(b, channel, IR_U32);

    struct ir_value *value = ir_bitcast(b, channel, IR_F32);
    switch (numeric) {
    case FORMAT_UNORM: return lower_float_to_unorm(b, value, bits);
    case FORMAT_SNORM: return lower_float_to_snorm(b, value, bits);
    case FORMAT_UFLOAT: return float_to_ufloat(b, value, bits);
    case FORMAT_SRGB: return lower_linear_to_srgb8(b, value);
    default: return ir_f2half(b, value);
    }
}

void lower_pack(struct ir_builder *b, const struct format_info *format, struct ir_value *const channels[4],
                struct ir_value **words)
{
    if (format->kind == FORMAT_SHARED_EXPONENT) {
        words[0] = pack_shared_exponent(b, channels);
        return;
    }
    assert(format->kind == FORMAT_PLAIN);
    for (uint32_t i = 0; i < format_word_count(format); i++)
        words[i] = ir_u32(b, 0);

    UTIL_FOR_EACH_BIT(i, format->channel_mask) {
        const uint32_t bits = format->channels[i].bits, shift = format->channels[i].shift % 32;
        struct ir_value **word = &words[format->channels[i].shift / 32];
        if (bits == 64) {
            struct ir_value *code = ir_bitcast(b, channels[i], IR_U64);
            word[0] = ir_narrow(b, code);
            word[1] = ir_high32(b, code);
            continue;
        }
        struct ir_value *code = encode_channel(b, bits, channel_numeric(format, i), channels[i]);
        if ((has_sign(format->numeric) || format->numeric == FORMAT_UINT) && shift + bits < 32)
            code = ir_iand_imm(b, code, largest_code(bits));
        *word = ir_ior(b, *word, ir_ishl_imm(b, code, shift));
    }
}

void lower_clamp_integers(struct ir_builder *b, const struct format_info *format, struct ir_value *channels[4])
{
    if (!format_is_integer(format))
        return;
    UTIL_FOR_EACH_BIT(i, format->channel_mask) {
        const uint32_t bits = format->channels[i].bits;
        if (bits >= 32)
            continue;
        struct ir_value *value = ir_bitcast(b, channels[i], IR_U32);
        if (format->numeric == FORMAT_UINT)
            channels[i] = ir_umin_imm(b, value, largest_code(bits));
        else
            channels[i] = ir_iclamp(b, value, ir_u32(b, ~largest_code(bits - 1)), ir_u32(b, largest_code(bits - 1)));
    }
}

/* A float depth is never negative, so its bits have its order. */
struct ir_value *lower_extreme(struct ir_builder *b, const struct format_info *format, VkResolveModeFlagBits mode,
                               struct ir_value *first, struct ir_value *second)
{
    first = ir_ubits(b, first, 0, format->channels[0].bits);
    second = ir_ubits(b, second, 0, format->channels[0].bits);
    return mode == VK_RESOLVE_MODE_MIN_BIT ? ir_imin(b, first, second) : ir_imax(b, first, second);
}

static void fold_pack(struct util_arena *arena, const struct format_info *format, const VkClearColorValue *value,
                      uint32_t *words)
{
    struct ir_builder b = ir_builder_for(ir_function_new(arena));
    struct ir_value *channels[4], *packed[FORMAT_MAX_TEXEL_WORDS];
    for (uint32_t i = 0; i < 4; i++)
        channels[i] = ir_u32(&b, value->uint32[i]);
    lower_clamp_integers(&b, format, channels);
    lower_pack(&b, format, channels, packed);
    for (uint32_t i = 0; i < format_word_count(format); i++) {
        assert(ir_is_constant(packed[i]));
        words[i] = (uint32_t)packed[i]->imm.bits;
    }
}

/* Apart from its caller, so that no local variable is live across the jump. */
static bool try_fold_pack(struct util_arena *arena, const struct format_info *format, const VkClearColorValue *value,
                          uint32_t *words)
{
    if (setjmp(*arena->on_failure))
        return false;
    fold_pack(arena, format, value, words);
    return true;
}

bool lower_pack_constant(const struct format_info *format, const VkClearColorValue *value,
                         uint32_t words[FORMAT_MAX_TEXEL_WORDS])
{
    memset(words, 0, FORMAT_MAX_TEXEL_BYTES);
    /* Nothing to convert. For channels of 64 bits, the value's bytes are taken as the first two. */
    if (format->channels[0].bits >= 32) {
        memcpy(words, value, MIN(format->block_bytes, sizeof(*value)));
        return true;
    }

    jmp_buf on_failure;
    struct util_arena arena = {.on_failure = &on_failure};
    uint64_t fp_state = util_fp_enter();
    bool folded = try_fold_pack(&arena, format, value, words);
    util_fp_leave(fp_state);
    util_arena_free(&arena);
    return folded;
}
