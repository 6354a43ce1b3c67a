/* The state of extensions that the driver does not offer, which can only be set to "off". Older registries gave these
 * commands to all users of shader objects: the CTS looks for each, and Zink calls them without asking. */
#include "vk/command/command_buffer.h"

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetCoverageModulationModeNV(VkCommandBuffer cmd, VkCoverageModulationModeNV mode)
{
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetCoverageModulationTableEnableNV(VkCommandBuffer cmd, VkBool32 enable)
{
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetCoverageModulationTableNV(VkCommandBuffer cmd, uint32_t count,
                                                                  const float *table)
{
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetCoverageReductionModeNV(VkCommandBuffer cmd, VkCoverageReductionModeNV mode)
{
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetCoverageToColorEnableNV(VkCommandBuffer cmd, VkBool32 enable)
{
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetCoverageToColorLocationNV(VkCommandBuffer cmd, uint32_t location)
{
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetRepresentativeFragmentTestEnableNV(VkCommandBuffer cmd, VkBool32 enable)
{
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetShadingRateImageEnableNV(VkCommandBuffer cmd, VkBool32 enable)
{
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetViewportSwizzleNV(VkCommandBuffer cmd, uint32_t first, uint32_t count,
                                                          const VkViewportSwizzleNV *swizzles)
{
}

VKAPI_ATTR void VKAPI_CALL scoria_CmdSetViewportWScalingEnableNV(VkCommandBuffer cmd, VkBool32 enable)
{
}
