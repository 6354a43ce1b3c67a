/* The device's identity and limits. Every property is set once here, and the generated table takes it to each
 * structure that reports it. What is not named is zero or false. */
#include "abi/descriptor.h"
#include "abi/mesh.h"
#include "accel/accel.h"
#include "compiler/lower/fragment/fragment.h"
#include "compiler/spirv/spirv.h"
#include "exec/ray_pipeline.h"
#include "setup/setup.h"
#include "state/state.h"
#include "vk/capabilities.h"
#include "vk/pipeline/pipeline.h"
#include "vk/resource/memory.h"
#include "vk/resource/sparse.h"
#include "vk/tables.h"
#include <stdio.h>
#include <unistd.h>

enum {
    SAMPLE_COUNTS = VK_SAMPLE_COUNT_1_BIT | VK_SAMPLE_COUNT_2_BIT | VK_SAMPLE_COUNT_4_BIT | VK_SAMPLE_COUNT_8_BIT,
#define STAGE(name, text, bit, ...) VK_SHADER_STAGE_##bit |
    SHADER_STAGES =
#include "compiler/stages.def"
        0,
#undef STAGE
    DYNAMIC_BUFFERS = ABI_MAX_DYNAMIC_BUFFERS / 2,
    INLINE_BLOCKS = 64,
    VIEW_COUNT = 8,
    MOVABLE_SAMPLE_COUNTS = SAMPLE_COUNTS & ~VK_SAMPLE_COUNT_1_BIT,
    MESH_OUTPUT_BYTES = ABI_MAX_MESH_OUTPUTS * SHADER_GENERIC_SLOTS * 4,
    BUFFER_OFFSET_ALIGNMENT = 16,
    MAX_PRIMITIVE_SIZE = 256, /* Of points and lines, in pixels. */
};

static const VkPhysicalDeviceLimits limits = {
    .maxImageDimension1D = VK_MAX_IMAGE_SIZE,
    .maxImageDimension2D = VK_MAX_IMAGE_SIZE,
    .maxImageDimension3D = VK_MAX_VOLUME_SIZE,
    .maxImageDimensionCube = VK_MAX_IMAGE_SIZE,
    .maxImageArrayLayers = VK_MAX_IMAGE_LAYERS,
    .maxTexelBufferElements = 1 << 27,
    .maxUniformBufferRange = 1 << 16,
    .maxStorageBufferRange = ABI_MAX_BUFFER_RANGE,
    .maxPushConstantsSize = ABI_PUSH_CONSTANT_BYTES,
    .maxMemoryAllocationCount = UINT32_MAX,
    .maxSamplerAllocationCount = VK_MAX_DESCRIPTORS,
    .bufferImageGranularity = 1,
    .sparseAddressSpaceSize = VK_SPARSE_ADDRESS_SPACE_BYTES,

    .maxBoundDescriptorSets = ABI_MAX_SETS,
    .maxPerStageDescriptorSamplers = VK_MAX_DESCRIPTORS,
    .maxPerStageDescriptorUniformBuffers = VK_MAX_DESCRIPTORS,
    .maxPerStageDescriptorStorageBuffers = VK_MAX_DESCRIPTORS,
    .maxPerStageDescriptorSampledImages = VK_MAX_DESCRIPTORS,
    .maxPerStageDescriptorStorageImages = VK_MAX_DESCRIPTORS,
    .maxPerStageDescriptorInputAttachments = VK_MAX_DESCRIPTORS,
    .maxPerStageResources = VK_MAX_DESCRIPTORS,
    .maxDescriptorSetSamplers = VK_MAX_DESCRIPTORS,
    .maxDescriptorSetUniformBuffers = VK_MAX_DESCRIPTORS,
    .maxDescriptorSetUniformBuffersDynamic = DYNAMIC_BUFFERS,
    .maxDescriptorSetStorageBuffers = VK_MAX_DESCRIPTORS,
    .maxDescriptorSetStorageBuffersDynamic = DYNAMIC_BUFFERS,
    .maxDescriptorSetSampledImages = VK_MAX_DESCRIPTORS,
    .maxDescriptorSetStorageImages = VK_MAX_DESCRIPTORS,
    .maxDescriptorSetInputAttachments = VK_MAX_DESCRIPTORS,

    .maxVertexInputAttributes = ABI_MAX_VERTEX_ATTRIBUTES,
    .maxVertexInputBindings = ABI_MAX_VERTEX_BINDINGS,
    .maxVertexInputAttributeOffset = 4095,
    .maxVertexInputBindingStride = 4096,
    .maxVertexOutputComponents = SHADER_GENERIC_SLOTS,
    .maxTessellationGenerationLevel = 64,
    .maxTessellationPatchSize = 32,
    .maxTessellationControlPerVertexInputComponents = SHADER_GENERIC_SLOTS,
    .maxTessellationControlPerVertexOutputComponents = SHADER_GENERIC_SLOTS,
    .maxTessellationControlPerPatchOutputComponents = SHADER_GENERIC_SLOTS,
    .maxTessellationControlTotalOutputComponents = 4096,
    .maxTessellationEvaluationInputComponents = SHADER_GENERIC_SLOTS,
    .maxTessellationEvaluationOutputComponents = SHADER_GENERIC_SLOTS,
    .maxGeometryShaderInvocations = 32,
    .maxGeometryInputComponents = SHADER_GENERIC_SLOTS,
    .maxGeometryOutputComponents = SHADER_GENERIC_SLOTS,
    .maxGeometryOutputVertices = 1024,
    .maxGeometryTotalOutputComponents = 1024,
    .maxFragmentInputComponents = SHADER_GENERIC_SLOTS,
    .maxFragmentOutputAttachments = ABI_MAX_COLOR_ATTACHMENTS,
    .maxFragmentDualSrcAttachments = 2,
    .maxFragmentCombinedOutputResources = VK_MAX_DESCRIPTORS,
    .maxComputeSharedMemorySize = ABI_SHARED_MEMORY_BYTES,
    .maxComputeWorkGroupCount = {65535, 65535, 65535},
    .maxComputeWorkGroupInvocations = SPIRV_MAX_WORKGROUP_INVOCATIONS,
    .maxComputeWorkGroupSize = {SPIRV_MAX_WORKGROUP_INVOCATIONS, SPIRV_MAX_WORKGROUP_INVOCATIONS,
                                SPIRV_MAX_WORKGROUP_INVOCATIONS},

    .subPixelPrecisionBits = 8,
    .subTexelPrecisionBits = 8,
    .mipmapPrecisionBits = 6,
    .maxDrawIndexedIndexValue = UINT32_MAX,
    .maxDrawIndirectCount = UINT32_MAX,
    .maxSamplerLodBias = ABI_MAX_LOD_BIAS,
    .maxSamplerAnisotropy = ABI_MAX_ANISOTROPY,
    .maxViewports = ABI_MAX_VIEWPORTS,
    .maxViewportDimensions = {VK_MAX_IMAGE_SIZE, VK_MAX_IMAGE_SIZE},
    .viewportBoundsRange = {-2 * VK_MAX_IMAGE_SIZE, 2 * VK_MAX_IMAGE_SIZE},
    .minMemoryMapAlignment = VK_MEMORY_ALIGNMENT,
    .minTexelBufferOffsetAlignment = BUFFER_OFFSET_ALIGNMENT,
    .minUniformBufferOffsetAlignment = BUFFER_OFFSET_ALIGNMENT,
    .minStorageBufferOffsetAlignment = BUFFER_OFFSET_ALIGNMENT,
    .minTexelOffset = -32,
    .maxTexelOffset = 31,
    .minTexelGatherOffset = -32,
    .maxTexelGatherOffset = 31,
    .minInterpolationOffset = -2,
    .maxInterpolationOffset = 2,
    .subPixelInterpolationOffsetBits = 8,

    .maxFramebufferWidth = VK_MAX_IMAGE_SIZE,
    .maxFramebufferHeight = VK_MAX_IMAGE_SIZE,
    .maxFramebufferLayers = VK_MAX_IMAGE_LAYERS,
    .framebufferColorSampleCounts = SAMPLE_COUNTS,
    .framebufferDepthSampleCounts = SAMPLE_COUNTS,
    .framebufferStencilSampleCounts = SAMPLE_COUNTS,
    .framebufferNoAttachmentsSampleCounts = SAMPLE_COUNTS,
    .maxColorAttachments = ABI_MAX_COLOR_ATTACHMENTS,
    .sampledImageColorSampleCounts = SAMPLE_COUNTS,
    .sampledImageIntegerSampleCounts = SAMPLE_COUNTS,
    .sampledImageDepthSampleCounts = SAMPLE_COUNTS,
    .sampledImageStencilSampleCounts = SAMPLE_COUNTS,
    .storageImageSampleCounts = SAMPLE_COUNTS,
    .maxSampleMaskWords = 1,
    .timestampComputeAndGraphics = true,
    .timestampPeriod = 1,
    .maxClipDistances = SHADER_MAX_DISTANCES,
    .maxCullDistances = SHADER_MAX_DISTANCES,
    .maxCombinedClipAndCullDistances = SHADER_MAX_DISTANCES,
    .discreteQueuePriorities = 2,
    .pointSizeRange = {1, MAX_PRIMITIVE_SIZE},
    .lineWidthRange = {1, MAX_PRIMITIVE_SIZE},
    .pointSizeGranularity = 0x1p-7F,
    .lineWidthGranularity = 0x1p-7F,
    .strictLines = true,
    .standardSampleLocations = true,
    .optimalBufferCopyOffsetAlignment = VK_MEMORY_ALIGNMENT,
    .optimalBufferCopyRowPitchAlignment = VK_MEMORY_ALIGNMENT,
    .nonCoherentAtomSize = VK_MEMORY_ALIGNMENT,
};

static const struct vk_properties constant_properties = {
    .core = {.apiVersion = VK_DRIVER_API_VERSION,
             .deviceName = "Scoria",
             .sparseProperties = {.residencyStandard2DBlockShape = true,
                                  .residencyStandard3DBlockShape = true,
                                  .residencyNonResidentStrict = true}},
    .driverName = "Scoria",

    /* Shaders. */
    .subgroupSize = ABI_LANES,
    .minSubgroupSize = ABI_LANES,
    .maxSubgroupSize = ABI_LANES,
    .maxComputeWorkgroupSubgroups = SPIRV_MAX_WORKGROUP_INVOCATIONS / ABI_LANES,
    .requiredSubgroupSizeStages = SHADER_STAGES,
    .subgroupSupportedStages = SHADER_STAGES,
    .subgroupSupportedOperations = VK_SUBGROUP_FEATURE_BASIC_BIT | VK_SUBGROUP_FEATURE_VOTE_BIT |
                                   VK_SUBGROUP_FEATURE_ARITHMETIC_BIT | VK_SUBGROUP_FEATURE_BALLOT_BIT |
                                   VK_SUBGROUP_FEATURE_SHUFFLE_BIT | VK_SUBGROUP_FEATURE_SHUFFLE_RELATIVE_BIT |
                                   VK_SUBGROUP_FEATURE_CLUSTERED_BIT | VK_SUBGROUP_FEATURE_QUAD_BIT |
                                   VK_SUBGROUP_FEATURE_ROTATE_BIT | VK_SUBGROUP_FEATURE_ROTATE_CLUSTERED_BIT,
    .subgroupQuadOperationsInAllStages = true,
    .cooperativeMatrixSupportedStages = VK_SHADER_STAGE_COMPUTE_BIT,
    .denormBehaviorIndependence = VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL,
    .roundingModeIndependence = VK_SHADER_FLOAT_CONTROLS_INDEPENDENCE_ALL,
    .shaderSignedZeroInfNanPreserveFloat16 = true,
    .shaderSignedZeroInfNanPreserveFloat32 = true,
    .shaderSignedZeroInfNanPreserveFloat64 = true,
    .shaderRoundingModeRTEFloat16 = true,
    .shaderRoundingModeRTEFloat32 = true,
    .shaderRoundingModeRTEFloat64 = true,

    /* Descriptor heaps. The size of a sampler is below. */
    .samplerHeapAlignment = sizeof(struct abi_sampler_descriptor),
    .resourceHeapAlignment = sizeof(struct abi_image_descriptor),
    .maxSamplerHeapSize = ABI_MAX_BUFFER_RANGE,
    .maxResourceHeapSize = ABI_MAX_BUFFER_RANGE,
    .imageDescriptorSize = sizeof(struct abi_image_descriptor),
    .bufferDescriptorSize = sizeof(struct abi_range),
    .samplerDescriptorAlignment = _Alignof(struct abi_combined_descriptor),
    .imageDescriptorAlignment = _Alignof(struct abi_image_descriptor),
    .bufferDescriptorAlignment = _Alignof(struct abi_range),
    .sparseDescriptorHeaps = true,
    .maxPushDataSize = ABI_PUSH_CONSTANT_BYTES,
    .maxDescriptorHeapEmbeddedSamplers = VK_MAX_DESCRIPTORS,
    .samplerYcbcrConversionCount = 1,

    /* Descriptor buffers. */
    .combinedImageSamplerDescriptorSingleArray = true,
    .bufferlessPushDescriptors = true,
    .allowSamplerImageViewPostSubmitCreation = true,
    .descriptorBufferOffsetAlignment = 16,
    .maxDescriptorBufferBindings = ABI_MAX_SETS,
    .maxResourceDescriptorBufferBindings = ABI_MAX_SETS,
    .maxSamplerDescriptorBufferBindings = ABI_MAX_SETS,
    .maxEmbeddedImmutableSamplerBindings = ABI_MAX_SETS,
    .maxEmbeddedImmutableSamplers = VK_MAX_DESCRIPTORS,
    .samplerDescriptorSize = sizeof(struct abi_sampler_descriptor),
    .combinedImageSamplerDescriptorSize = sizeof(struct abi_combined_descriptor),
    .sampledImageDescriptorSize = sizeof(struct abi_image_descriptor),
    .storageImageDescriptorSize = sizeof(struct abi_image_descriptor),
    .inputAttachmentDescriptorSize = sizeof(struct abi_image_descriptor),
    .uniformTexelBufferDescriptorSize = sizeof(struct abi_texel_buffer_descriptor),
    .robustUniformTexelBufferDescriptorSize = sizeof(struct abi_texel_buffer_descriptor),
    .storageTexelBufferDescriptorSize = sizeof(struct abi_texel_buffer_descriptor),
    .robustStorageTexelBufferDescriptorSize = sizeof(struct abi_texel_buffer_descriptor),
    .uniformBufferDescriptorSize = sizeof(struct abi_range),
    .robustUniformBufferDescriptorSize = sizeof(struct abi_range),
    .storageBufferDescriptorSize = sizeof(struct abi_range),
    .robustStorageBufferDescriptorSize = sizeof(struct abi_range),
    .maxSamplerDescriptorBufferRange = ABI_MAX_BUFFER_RANGE,
    .maxResourceDescriptorBufferRange = ABI_MAX_BUFFER_RANGE,
    .samplerDescriptorBufferAddressSpaceSize = VK_MAX_ALLOCATION_BYTES,
    .resourceDescriptorBufferAddressSpaceSize = VK_MAX_ALLOCATION_BYTES,
    .descriptorBufferAddressSpaceSize = VK_MAX_ALLOCATION_BYTES,

    /* Descriptors. */
    .maxPerSetDescriptors = VK_MAX_DESCRIPTORS,
    .maxPushDescriptors = VK_MAX_PUSH_DESCRIPTORS,
    .maxCombinedImageSamplerDescriptorCount = 1,
    .maxUpdateAfterBindDescriptorsInAllPools = UINT32_MAX,
    .shaderUniformBufferArrayNonUniformIndexingNative = true,
    .shaderSampledImageArrayNonUniformIndexingNative = true,
    .shaderStorageBufferArrayNonUniformIndexingNative = true,
    .shaderStorageImageArrayNonUniformIndexingNative = true,
    .shaderInputAttachmentArrayNonUniformIndexingNative = true,
    .robustBufferAccessUpdateAfterBind = true,
    .quadDivergentImplicitLod = true,
    .maxPerStageDescriptorUpdateAfterBindSamplers = VK_MAX_DESCRIPTORS,
    .maxPerStageDescriptorUpdateAfterBindUniformBuffers = VK_MAX_DESCRIPTORS,
    .maxPerStageDescriptorUpdateAfterBindStorageBuffers = VK_MAX_DESCRIPTORS,
    .maxPerStageDescriptorUpdateAfterBindSampledImages = VK_MAX_DESCRIPTORS,
    .maxPerStageDescriptorUpdateAfterBindStorageImages = VK_MAX_DESCRIPTORS,
    .maxPerStageDescriptorUpdateAfterBindInputAttachments = VK_MAX_DESCRIPTORS,
    .maxPerStageUpdateAfterBindResources = VK_MAX_DESCRIPTORS,
    .maxDescriptorSetUpdateAfterBindSamplers = VK_MAX_DESCRIPTORS,
    .maxDescriptorSetUpdateAfterBindUniformBuffers = VK_MAX_DESCRIPTORS,
    .maxDescriptorSetUpdateAfterBindUniformBuffersDynamic = DYNAMIC_BUFFERS,
    .maxDescriptorSetUpdateAfterBindStorageBuffers = VK_MAX_DESCRIPTORS,
    .maxDescriptorSetUpdateAfterBindStorageBuffersDynamic = DYNAMIC_BUFFERS,
    .maxDescriptorSetUpdateAfterBindSampledImages = VK_MAX_DESCRIPTORS,
    .maxDescriptorSetUpdateAfterBindStorageImages = VK_MAX_DESCRIPTORS,
    .maxDescriptorSetUpdateAfterBindInputAttachments = VK_MAX_DESCRIPTORS,
    .maxDescriptorSetTotalUniformBuffersDynamic = DYNAMIC_BUFFERS,
    .maxDescriptorSetTotalStorageBuffersDynamic = DYNAMIC_BUFFERS,
    .maxDescriptorSetTotalBuffersDynamic = ABI_MAX_DYNAMIC_BUFFERS,
    .maxDescriptorSetUpdateAfterBindTotalUniformBuffersDynamic = DYNAMIC_BUFFERS,
    .maxDescriptorSetUpdateAfterBindTotalStorageBuffersDynamic = DYNAMIC_BUFFERS,
    .maxDescriptorSetUpdateAfterBindTotalBuffersDynamic = ABI_MAX_DYNAMIC_BUFFERS,
    .maxInlineUniformBlockSize = VK_MAX_INLINE_BLOCK_BYTES,
    .maxPerStageDescriptorInlineUniformBlocks = INLINE_BLOCKS,
    .maxPerStageDescriptorUpdateAfterBindInlineUniformBlocks = INLINE_BLOCKS,
    .maxDescriptorSetInlineUniformBlocks = INLINE_BLOCKS,
    .maxDescriptorSetUpdateAfterBindInlineUniformBlocks = INLINE_BLOCKS,
    .maxInlineUniformTotalSize = INLINE_BLOCKS * VK_MAX_INLINE_BLOCK_BYTES,

    /* Memory, buffers and images. */
    .maxMemoryAllocationSize = VK_MAX_ALLOCATION_BYTES,
    .maxBufferSize = VK_MAX_ALLOCATION_BYTES,
    .maxTimelineSemaphoreValueDifference = UINT64_MAX,
    .storageTexelBufferOffsetAlignmentBytes = BUFFER_OFFSET_ALIGNMENT,
    .storageTexelBufferOffsetSingleTexelAlignment = true,
    .uniformTexelBufferOffsetAlignmentBytes = BUFFER_OFFSET_ALIGNMENT,
    .uniformTexelBufferOffsetSingleTexelAlignment = true,
    .robustStorageBufferAccessSizeAlignment = 1,
    .robustUniformBufferAccessSizeAlignment = 1,
    .defaultRobustnessStorageBuffers = VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_ROBUST_BUFFER_ACCESS_2,
    .defaultRobustnessUniformBuffers = VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_ROBUST_BUFFER_ACCESS_2,
    .defaultRobustnessVertexInputs = VK_PIPELINE_ROBUSTNESS_BUFFER_BEHAVIOR_ROBUST_BUFFER_ACCESS_2,
    .defaultRobustnessImages = VK_PIPELINE_ROBUSTNESS_IMAGE_BEHAVIOR_ROBUST_IMAGE_ACCESS_2,
    .filterMinmaxSingleComponentFormats = true,
    .filterMinmaxImageComponentMapping = true,
    .depthStencilSwizzleOneSupport = true,
    .rgba4OpaqueBlackSwizzled = true,
    .blockTexelViewCompatibleMultipleLayers = true,
    .identicalMemoryTypeRequirements = true,
    .supportedQueues = VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT | VK_QUEUE_TRANSFER_BIT,
    .maxCustomBorderColorSamplers = VK_MAX_DESCRIPTORS,

    /* Pipelines and commands. */
    .graphicsPipelineLibraryFastLinking = true,
    .graphicsPipelineLibraryIndependentInterpolationDecoration = true,
    .dynamicPrimitiveTopologyUnrestricted = true,
    .shaderBinaryVersion = 1,
    .maxIndirectPipelineCount = 1 << 16,
    .maxIndirectShaderObjectCount = 1 << 16,
    .maxIndirectSequenceCount = 1 << 24,
    .maxIndirectCommandsTokenCount = 256,
    .maxIndirectCommandsTokenOffset = UINT16_MAX,
    .maxIndirectCommandsIndirectStride = 1 << 17,
    .supportedIndirectCommandsInputModes =
        VK_INDIRECT_COMMANDS_INPUT_MODE_VULKAN_INDEX_BUFFER_EXT | VK_INDIRECT_COMMANDS_INPUT_MODE_DXGI_INDEX_BUFFER_EXT,
    .supportedIndirectCommandsShaderStages = SHADER_STAGES,
    .supportedIndirectCommandsShaderStagesPipelineBinding = SHADER_STAGES,
    .supportedIndirectCommandsShaderStagesShaderBinding = VK_SHADER_STAGE_ALL_GRAPHICS | VK_SHADER_STAGE_TASK_BIT_EXT |
                                                          VK_SHADER_STAGE_MESH_BIT_EXT | VK_SHADER_STAGE_COMPUTE_BIT,
    .deviceGeneratedCommandsTransformFeedback = true,
    .deviceGeneratedCommandsMultiDrawIndirectCount = true,
    .maxCommandBufferNestingLevel = 64, /* Each level takes a little of the stack of the thread that runs it. */

    /* Geometry. */
    .nativeUnalignedPerformance = true,
    .maxVertexAttribDivisor = UINT32_MAX,
    .supportsNonZeroFirstInstance = true,
    .image2DViewOf3DSparse = true,
    .defaultVertexAttributeValue = VK_DEFAULT_VERTEX_ATTRIBUTE_VALUE_ZERO_ZERO_ZERO_ZERO_KHR,
    .maxMultiDrawCount = UINT32_MAX,
    .maxMultiviewViewCount = VIEW_COUNT,
    .maxMultiviewInstanceIndex = INT32_MAX,
    .provokingVertexModePerPipeline = true,
    .maxTransformFeedbackStreams = SHADER_MAX_XFB_BUFFERS,
    .maxTransformFeedbackBuffers = SHADER_MAX_XFB_BUFFERS,
    .maxTransformFeedbackBufferSize = UINT32_MAX,
    .maxTransformFeedbackStreamDataSize = SHADER_GENERIC_SLOTS * 4,
    .maxTransformFeedbackBufferDataSize = SHADER_GENERIC_SLOTS * 4,
    .maxTransformFeedbackBufferDataStride = 2048,
    .transformFeedbackQueries = true,
    .transformFeedbackStreamsLinesTriangles = true,
    .transformFeedbackRasterizationStreamSelect = true,
    .transformFeedbackDraw = true,
    .transformFeedbackPreservesTriangleFanProvokingVertex = true,

    /* Tasks and meshes. */
    .maxTaskWorkGroupTotalCount = ABI_MAX_MESH_GROUPS,
    .maxTaskWorkGroupCount = {ABI_MAX_MESH_GROUPS_ON_AXIS, ABI_MAX_MESH_GROUPS_ON_AXIS, ABI_MAX_MESH_GROUPS_ON_AXIS},
    .maxTaskWorkGroupInvocations = SPIRV_MAX_WORKGROUP_INVOCATIONS,
    .maxTaskWorkGroupSize = {SPIRV_MAX_WORKGROUP_INVOCATIONS, SPIRV_MAX_WORKGROUP_INVOCATIONS,
                             SPIRV_MAX_WORKGROUP_INVOCATIONS},
    .maxTaskPayloadSize = ABI_MAX_TASK_PAYLOAD_BYTES,
    .maxTaskSharedMemorySize = ABI_SHARED_MEMORY_BYTES,
    .maxTaskPayloadAndSharedMemorySize = ABI_MAX_TASK_PAYLOAD_BYTES + ABI_SHARED_MEMORY_BYTES,
    .maxMeshWorkGroupTotalCount = ABI_MAX_MESH_GROUPS,
    .maxMeshWorkGroupCount = {ABI_MAX_MESH_GROUPS_ON_AXIS, ABI_MAX_MESH_GROUPS_ON_AXIS, ABI_MAX_MESH_GROUPS_ON_AXIS},
    .maxMeshWorkGroupInvocations = SPIRV_MAX_WORKGROUP_INVOCATIONS,
    .maxMeshWorkGroupSize = {SPIRV_MAX_WORKGROUP_INVOCATIONS, SPIRV_MAX_WORKGROUP_INVOCATIONS,
                             SPIRV_MAX_WORKGROUP_INVOCATIONS},
    .maxMeshSharedMemorySize = ABI_SHARED_MEMORY_BYTES,
    .maxMeshPayloadAndSharedMemorySize = ABI_MAX_TASK_PAYLOAD_BYTES + ABI_SHARED_MEMORY_BYTES,
    .maxMeshOutputMemorySize = MESH_OUTPUT_BYTES,
    .maxMeshPayloadAndOutputMemorySize = ABI_MAX_TASK_PAYLOAD_BYTES + MESH_OUTPUT_BYTES,
    .maxMeshOutputComponents = SHADER_GENERIC_SLOTS,
    .maxMeshOutputVertices = ABI_MAX_MESH_OUTPUTS,
    .maxMeshOutputPrimitives = ABI_MAX_MESH_OUTPUTS,
    .maxMeshOutputLayers = VK_MAX_IMAGE_LAYERS,
    .maxMeshMultiviewViewCount = VIEW_COUNT,
    .meshOutputPerVertexGranularity = ABI_LANES,
    .meshOutputPerPrimitiveGranularity = ABI_LANES,
    .maxPreferredTaskWorkGroupInvocations = 2 * ABI_LANES,
    .maxPreferredMeshWorkGroupInvocations = 2 * ABI_LANES,
    .prefersLocalInvocationVertexOutput = true,
    .prefersLocalInvocationPrimitiveOutput = true,
    .meshAndTaskShaderDerivatives = true,

    /* Rays. */
    .maxGeometryCount = ACCEL_MAX_GEOMETRIES,
    .maxInstanceCount = ACCEL_MAX_INSTANCES,
    .maxPrimitiveCount = ACCEL_MAX_PRIMITIVES,
    .maxPerStageDescriptorAccelerationStructures = VK_MAX_DESCRIPTORS,
    .maxPerStageDescriptorUpdateAfterBindAccelerationStructures = VK_MAX_DESCRIPTORS,
    .maxDescriptorSetAccelerationStructures = VK_MAX_DESCRIPTORS,
    .maxDescriptorSetUpdateAfterBindAccelerationStructures = VK_MAX_DESCRIPTORS,
    .minAccelerationStructureScratchOffsetAlignment = ACCEL_SCRATCH_ALIGNMENT,
    .accelerationStructureDescriptorSize = sizeof(struct abi_range),
    .shaderGroupHandleSize = EXEC_HANDLE_BYTES,
    .shaderGroupHandleAlignment = BUFFER_OFFSET_ALIGNMENT,
    .shaderGroupBaseAlignment = EXEC_HANDLE_BYTES,
    .maxShaderGroupStride = EXEC_MAX_RECORD_BYTES,
    .maxRayRecursionDepth = ABI_MAX_RAY_RECURSION,
    .maxRayDispatchInvocationCount = EXEC_MAX_LAUNCH_RAYS,
    .maxRayHitAttributeSize = ABI_MAX_HIT_ATTRIBUTE_BYTES,

    /* Shading rates. */
    .minFragmentShadingRateAttachmentTexelSize = {8, 8},
    .maxFragmentShadingRateAttachmentTexelSize = {32, 32},
    .maxFragmentShadingRateAttachmentTexelSizeAspectRatio = 4,
    .primitiveFragmentShadingRateWithMultipleViewports = true,
    .layeredShadingRateAttachments = true,
    .fragmentShadingRateNonTrivialCombinerOps = true,
    .maxFragmentSize = {2, 2},
    .maxFragmentSizeAspectRatio = 2,
    .maxFragmentShadingRateCoverageSamples = 4 * LOWER_MAX_COARSE_SAMPLES,
    .maxFragmentShadingRateRasterizationSamples = (VkSampleCountFlagBits)LOWER_MAX_COARSE_SAMPLES,
    .fragmentShadingRateWithShaderDepthStencilWrites = true,
    .fragmentShadingRateWithShaderSampleMask = true,
    .fragmentShadingRateWithFragmentShaderInterlock = true,
    .fragmentShadingRateWithCustomSampleLocations = true,
    .fragmentShadingRateStrictMultiplyCombiner = true,
    .fragmentShadingRateClampCombinerInputs = true,
    .robustFragmentShadingRateAttachmentAccess = true,

    /* Rasterization. */
    .sampleLocationSampleCounts = MOVABLE_SAMPLE_COUNTS,
    .maxSampleLocationGridSize = {1, 1},
    .sampleLocationCoordinateRange = {0, 15.0F / 16},
    .sampleLocationSubPixelBits = 4,
    .variableSampleLocations = true,
    .primitiveOverestimationSize = 1.0F / SETUP_SUBPIXELS,
    .maxExtraPrimitiveOverestimationSize = SETUP_MAX_OVERESTIMATION_PIXELS,
    .extraPrimitiveOverestimationSizeGranularity = 1.0F / SETUP_SUBPIXELS,
    .primitiveUnderestimation = true,
    .conservativePointAndLineRasterization = true,
    .degenerateTrianglesRasterized = true,
    .degenerateLinesRasterized = true,
    .fullyCoveredFragmentShaderInputVariable = true,
    .advancedBlendMaxColorAttachments = ABI_MAX_COLOR_ATTACHMENTS,
    .advancedBlendIndependentBlend = true,
    .advancedBlendNonPremultipliedSrcColor = true,
    .advancedBlendNonPremultipliedDstColor = true,
    .advancedBlendCorrelatedOverlap = true,
    .advancedBlendAllOperations = true,
    .pointClippingBehavior = VK_POINT_CLIPPING_BEHAVIOR_ALL_CLIP_PLANES,
    .polygonModePointSize = true,
    .lineSubPixelPrecisionBits = 8,
    .earlyFragmentMultisampleCoverageAfterSampleCounting = true,
    .framebufferIntegerColorSampleCounts = SAMPLE_COUNTS,
    .supportedDepthResolveModes = VK_RESOLVE_MODE_SAMPLE_ZERO_BIT | VK_RESOLVE_MODE_AVERAGE_BIT |
                                  VK_RESOLVE_MODE_MIN_BIT | VK_RESOLVE_MODE_MAX_BIT,
    .supportedStencilResolveModes = VK_RESOLVE_MODE_SAMPLE_ZERO_BIT | VK_RESOLVE_MODE_MIN_BIT | VK_RESOLVE_MODE_MAX_BIT,
    .independentResolveNone = true,
    .independentResolve = true,
    .resolveSrgbFormatAppliesTransferFunction = true,
    .resolveSrgbFormatSupportsTransferFunctionControl = true,
    .separateDepthStencilAttachmentAccess = true,
    .dynamicRenderingLocalReadDepthStencilAttachments = true,
    .dynamicRenderingLocalReadMultisampledAttachments = true,
};

static void uuid_from_text(uint8_t uuid[VK_UUID_SIZE], const char *text)
{
    struct util_digest digest = util_digest(text, strlen(text));
    memcpy(uuid, &digest, VK_UUID_SIZE);
}

void vk_driver_uuid(uint8_t uuid[VK_UUID_SIZE])
{
    uuid_from_text(uuid, "Scoria driver " SCORIA_VERSION);
}

void vk_get_properties(struct vk_properties *properties)
{
    static const VkPhysicalDeviceType types[] = {
        [UTIL_DEVICE_CPU] = VK_PHYSICAL_DEVICE_TYPE_CPU,
        [UTIL_DEVICE_INTEGRATED] = VK_PHYSICAL_DEVICE_TYPE_INTEGRATED_GPU,
        [UTIL_DEVICE_DISCRETE] = VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU,
    };
    const uint32_t version[] = {SCORIA_VERSION_NUMBERS};
    const uint8_t *conformance = util_options()->conformance_version;
    *properties = constant_properties;
    properties->core.limits = limits;
    properties->core.deviceType = types[util_options()->device_type];
    properties->core.driverVersion = VK_MAKE_API_VERSION(0, version[0], version[1], version[2]);
    snprintf(properties->driverInfo, sizeof(properties->driverInfo), "Scoria %s, pixel revision %d", SCORIA_VERSION,
             VK_PIXEL_REVISION);
    properties->conformanceVersion =
        (VkConformanceVersion){conformance[0], conformance[1], conformance[2], conformance[3]};

    vk_pipeline_cache_uuid(properties->core.pipelineCacheUUID);
    vk_binary_uuid(properties->shaderBinaryUUID);
    properties->minImportedHostPointerAlignment = (VkDeviceSize)sysconf(_SC_PAGESIZE);
    uuid_from_text(properties->deviceUUID, "Scoria device");
    vk_driver_uuid(properties->driverUUID);
    uuid_from_text(properties->optimalTilingLayoutUUID, "Scoria stamps and wrapping rows " SCORIA_VERSION);
}

/* A layout changes nothing in memory, so a host copy takes any. */
static void list_copy_layouts(uint32_t *count, VkImageLayout *layouts)
{
    static const VkImageLayout all[] = {
        VK_IMAGE_LAYOUT_GENERAL,
        VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL,
        VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL,
        VK_IMAGE_LAYOUT_DEPTH_STENCIL_READ_ONLY_OPTIMAL,
        VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL,
        VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL,
        VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL,
        VK_IMAGE_LAYOUT_PREINITIALIZED,
        VK_IMAGE_LAYOUT_DEPTH_READ_ONLY_STENCIL_ATTACHMENT_OPTIMAL,
        VK_IMAGE_LAYOUT_DEPTH_ATTACHMENT_STENCIL_READ_ONLY_OPTIMAL,
        VK_IMAGE_LAYOUT_DEPTH_ATTACHMENT_OPTIMAL,
        VK_IMAGE_LAYOUT_DEPTH_READ_ONLY_OPTIMAL,
        VK_IMAGE_LAYOUT_STENCIL_ATTACHMENT_OPTIMAL,
        VK_IMAGE_LAYOUT_STENCIL_READ_ONLY_OPTIMAL,
        VK_IMAGE_LAYOUT_READ_ONLY_OPTIMAL,
        VK_IMAGE_LAYOUT_ATTACHMENT_OPTIMAL,
        VK_IMAGE_LAYOUT_RENDERING_LOCAL_READ,
        VK_IMAGE_LAYOUT_PRESENT_SRC_KHR,
        VK_IMAGE_LAYOUT_ATTACHMENT_FEEDBACK_LOOP_OPTIMAL_EXT,
    };
    struct vk_list list = VK_LIST(layouts, count);
    for (size_t i = 0; i < ARRAY_COUNT(all); i++) {
        VkImageLayout *item = vk_list_add(&list);
        if (item)
            *item = all[i];
    }
}

VKAPI_ATTR void VKAPI_CALL scoria_GetPhysicalDeviceProperties2(VkPhysicalDevice physical,
                                                               VkPhysicalDeviceProperties2 *out)
{
    struct vk_properties properties;
    vk_get_properties(&properties);
    out->properties = properties.core;

    VK_FOR_EACH_STRUCT(structure, out->pNext) {
        for (uint32_t i = 0; i < vk_property_row_count; i++) {
            const struct vk_property_row *row = &vk_property_rows[i];
            if (row->structure == structure->sType)
                memcpy((char *)structure + row->offset_bytes, (char *)&properties + row->source_offset_bytes,
                       row->size_bytes);
        }
    }

    VkPhysicalDeviceVulkan14Properties *core = VK_FIND(out, VkPhysicalDeviceVulkan14Properties);
    if (core) {
        list_copy_layouts(&core->copySrcLayoutCount, core->pCopySrcLayouts);
        list_copy_layouts(&core->copyDstLayoutCount, core->pCopyDstLayouts);
    }
    VkPhysicalDeviceLayeredApiPropertiesListKHR *layered = VK_FIND(out, VkPhysicalDeviceLayeredApiPropertiesListKHR);
    if (layered)
        layered->layeredApiCount = 0;
    VkPhysicalDeviceHostImageCopyProperties *copy = VK_FIND(out, VkPhysicalDeviceHostImageCopyProperties);
    if (copy) {
        list_copy_layouts(&copy->copySrcLayoutCount, copy->pCopySrcLayouts);
        list_copy_layouts(&copy->copyDstLayoutCount, copy->pCopyDstLayouts);
    }
}

VKAPI_ATTR void VKAPI_CALL scoria_GetPhysicalDeviceProperties(VkPhysicalDevice physical,
                                                              VkPhysicalDeviceProperties *out)
{
    VkPhysicalDeviceProperties2 newer = {.sType = VK_STYPE_VkPhysicalDeviceProperties2};
    scoria_GetPhysicalDeviceProperties2(physical, &newer);
    *out = newer.properties;
}

VKAPI_ATTR void VKAPI_CALL scoria_GetPhysicalDeviceMultisamplePropertiesEXT(VkPhysicalDevice physical,
                                                                            VkSampleCountFlagBits samples,
                                                                            VkMultisamplePropertiesEXT *out)
{
    out->maxSampleLocationGridSize =
        samples & (uint32_t)MOVABLE_SAMPLE_COUNTS ? constant_properties.maxSampleLocationGridSize : (VkExtent2D){0};
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_GetPhysicalDeviceFragmentShadingRatesKHR(
    VkPhysicalDevice physical, uint32_t *count, VkPhysicalDeviceFragmentShadingRateKHR *rates)
{
    static const VkExtent2D sizes[] = {{2, 2}, {2, 1}, {1, 2}, {1, 1}};
    struct vk_list list = VK_LIST(rates, count);
    for (size_t i = 0; i < ARRAY_COUNT(sizes); i++) {
        VkPhysicalDeviceFragmentShadingRateKHR *rate = vk_list_add(&list);
        if (rate) {
            rate->fragmentSize = sizes[i];
            rate->sampleCounts = sizes[i].width * sizes[i].height > 1 ? 2 * LOWER_MAX_COARSE_SAMPLES - 1 : UINT32_MAX;
        }
    }
    return list.result;
}

VKAPI_ATTR VkResult VKAPI_CALL scoria_GetPhysicalDeviceCooperativeMatrixPropertiesKHR(
    VkPhysicalDevice physical, uint32_t *count, VkCooperativeMatrixPropertiesKHR *properties)
{
    static const struct {
        VkComponentTypeKHR factors, sums;
        bool saturates;
    } products[] = {
        {VK_COMPONENT_TYPE_FLOAT16_KHR, VK_COMPONENT_TYPE_FLOAT16_KHR},
        {VK_COMPONENT_TYPE_FLOAT16_KHR, VK_COMPONENT_TYPE_FLOAT32_KHR},
        {VK_COMPONENT_TYPE_FLOAT32_KHR, VK_COMPONENT_TYPE_FLOAT32_KHR},
        {VK_COMPONENT_TYPE_SINT8_KHR, VK_COMPONENT_TYPE_SINT32_KHR},
        {VK_COMPONENT_TYPE_SINT8_KHR, VK_COMPONENT_TYPE_SINT32_KHR, true},
        {VK_COMPONENT_TYPE_UINT8_KHR, VK_COMPONENT_TYPE_UINT32_KHR, true},
        {VK_COMPONENT_TYPE_UINT8_KHR, VK_COMPONENT_TYPE_UINT32_KHR},
    };
    struct vk_list list = VK_LIST(properties, count);
    for (size_t i = 0; i < ARRAY_COUNT(products); i++) {
        VkCooperativeMatrixPropertiesKHR *out = vk_list_add(&list);
        if (!out)
            continue;
        out->MSize = out->NSize = out->KSize = SPIRV_COOPERATIVE_SIZE;
        out->AType = out->BType = products[i].factors;
        out->CType = out->ResultType = products[i].sums;
        out->saturatingAccumulation = products[i].saturates;
        out->scope = VK_SCOPE_SUBGROUP_KHR;
    }
    return list.result;
}
