/* What the front end does for graphics stages: the layout of varyings, discards and derivatives. */
#include "harness/draw.h"

#define TYPES "#extension GL_EXT_shader_explicit_arithmetic_types : require\n"
#define VARYINGS(direction)                                                                                            \
    "struct Inner { dvec3 wide; int16_t narrow; };\n"                                                                  \
    "layout(location = 0) flat " direction " Inner inner[2];\n"                                                        \
    "layout(location = 6, component = 2) flat " direction " f16vec2 halves;\n"                                         \
    "layout(location = 6) flat " direction " float16_t first;\n layout(location = 7) flat " direction " uint which;\n"

TEST_EACH_TIER(varyings_of_every_width_keep_their_places)
{
    struct test_target *target = test_target_new(t, VK_FORMAT_R8G8B8A8_UINT, 4, 4);
    test_draw(
        target, &(struct test_draw) {
            .count = 3,
                  .vertex = TYPES VARYINGS("out") GLSL(void main() {
                      gl_Position = vec4(gl_VertexIndex % 2 * 4 - 1, gl_VertexIndex / 2 * 4 - 1, 0, 1);
                      inner[0] = Inner(dvec3(1, 2, 3), 4s);
                      inner[1] = Inner(dvec3(5, 6, 1099511627783.0lf), -8s);
                      halves = f16vec2(9, 10); first = 1.0hf;
                      which = 1;
                  }),
                  .fragment = TYPES VARYINGS("in") GLSL(layout(location = 0) out uvec4 color; void main() {
                      color = uvec4(inner[which].wide.z - 1099511627776.0lf, -int(inner[which].narrow),
                                    inner[which - 1].wide.y, halves[which] * first);
                  })
        });
    EXPECT_EVERY_PIXEL_U32(target, 0x0a020807);
}

TEST_EACH_TIER(a_demoted_fragment_feeds_derivatives_and_writes_nothing)
{
    struct test_target *target = test_target_new(t, VK_FORMAT_R8_UINT, 2, 2);
    const struct test_buffer *visits = test_buffer_new(t, sizeof(uint32_t), NULL);
    test_clear(target, 0);
    test_draw(
        target, &(struct test_draw) {
            .fragment = "#extension GL_EXT_demote_to_helper_invocation : require\n" GLSL(
                              layout(binding = 0) buffer Visits { uint visits; }; layout(location = 0) out uint color;
                              void main() {
                                  if (gl_FragCoord.x > 1)
                                      demote;
                                  atomicAdd(visits, 1);
                                  color = uint(dFdxFine(helperInvocationEXT() ? 20 * gl_FragCoord.y : 3));
                              }),
                          .bindings = {{.buffer = visits}}
        });
    EXPECT_PIXELS(target, ((const uint8_t[]){7, 0, 27, 0}), 0);
    EXPECT_EQ(*(const uint32_t *)visits->data, 2);
}
