/* Vulkan has a structure for each source of a mapping. They become one, with no pointers, so that it can be hashed. */
#include "vk/descriptor/mapping.h"
#include "vk/resource/image.h"

enum { IMAGE_INDEX_BITS = 20, SAMPLER_INDEX_BITS = 12 };

/* A sampler alone is found by the members that find a resource. `mapping` has the places that the structure names. */
static void add_samplers(struct lower_mapping *mapping, const VkSamplerCreateInfo *embedded, bool shares_index)
{
    mapping->sampler = mapping->combined_image = mapping->resource;
    if (shares_index) {
        mapping->combined_image.index_bits = IMAGE_INDEX_BITS;
        mapping->combined_sampler.index_first_bit = IMAGE_INDEX_BITS;
        mapping->combined_sampler.index_bits = SAMPLER_INDEX_BITS;
        mapping->combined_sampler.push_offset_bytes = mapping->resource.push_offset_bytes;
        mapping->combined_sampler.address_offset_bytes = mapping->resource.address_offset_bytes;
    }
    const VkSpirvResourceTypeFlagsEXT with_samplers =
        VK_SPIRV_RESOURCE_TYPE_SAMPLER_BIT_EXT | VK_SPIRV_RESOURCE_TYPE_COMBINED_SAMPLED_IMAGE_BIT_EXT;
    if (embedded && mapping->resource_types & with_samplers) {
        mapping->sampler = mapping->combined_sampler = (struct lower_heap_place){LOWER_MAP_EMBEDDED};
        vk_describe_sampler(&mapping->embedded, embedded);
    }
}

static void read_constant_offset(struct lower_mapping *mapping, const VkDescriptorMappingSourceConstantOffsetEXT *info)
{
    const enum lower_mapping_source source = LOWER_MAP_CONSTANT_OFFSET;
    mapping->resource = (struct lower_heap_place){source, info->heapOffset, 0, info->heapArrayStride};
    mapping->combined_sampler =
        (struct lower_heap_place){source, info->samplerHeapOffset, 0, info->samplerHeapArrayStride};
    add_samplers(mapping, info->pEmbeddedSampler, false);
}

static void read_push_index(struct lower_mapping *mapping, const VkDescriptorMappingSourcePushIndexEXT *info)
{
    const enum lower_mapping_source source = LOWER_MAP_PUSH_INDEX;
    mapping->resource = (struct lower_heap_place){source, info->heapOffset, info->heapIndexStride,
                                                  info->heapArrayStride, info->pushOffset};
    mapping->combined_sampler = (struct lower_heap_place){source, info->samplerHeapOffset, info->samplerHeapIndexStride,
                                                          info->samplerHeapArrayStride, info->samplerPushOffset};
    add_samplers(mapping, info->pEmbeddedSampler, info->useCombinedImageSamplerIndex);
}

static void read_record_index(struct lower_mapping *mapping, const VkDescriptorMappingSourceShaderRecordIndexEXT *info)
{
    const enum lower_mapping_source source = LOWER_MAP_PUSH_INDEX;
    mapping->resource = (struct lower_heap_place){
        source,           info->heapOffset, info->heapIndexStride, info->heapArrayStride, info->shaderRecordOffset,
        .in_record = true};
    mapping->combined_sampler = (struct lower_heap_place){source,
                                                          info->samplerHeapOffset,
                                                          info->samplerHeapIndexStride,
                                                          info->samplerHeapArrayStride,
                                                          info->samplerShaderRecordOffset,
                                                          .in_record = true};
    add_samplers(mapping, info->pEmbeddedSampler, info->useCombinedImageSamplerIndex);
}

static void read_indirect_index(struct lower_mapping *mapping, const VkDescriptorMappingSourceIndirectIndexEXT *info)
{
    const enum lower_mapping_source source = LOWER_MAP_INDIRECT_INDEX;
    mapping->resource = (struct lower_heap_place){
        source, info->heapOffset, info->heapIndexStride, info->heapArrayStride, info->pushOffset, info->addressOffset};
    mapping->combined_sampler = (struct lower_heap_place){source,
                                                          info->samplerHeapOffset,
                                                          info->samplerHeapIndexStride,
                                                          info->samplerHeapArrayStride,
                                                          info->samplerPushOffset,
                                                          info->samplerAddressOffset};
    add_samplers(mapping, info->pEmbeddedSampler, info->useCombinedImageSamplerIndex);
}

static void read_index_array(struct lower_mapping *mapping, const VkDescriptorMappingSourceIndirectIndexArrayEXT *info)
{
    const enum lower_mapping_source source = LOWER_MAP_INDIRECT_INDEX_ARRAY;
    mapping->resource = (struct lower_heap_place){source, info->heapOffset, info->heapIndexStride,
                                                  0,      info->pushOffset, info->addressOffset};
    mapping->combined_sampler = (struct lower_heap_place){source, info->samplerHeapOffset, info->samplerHeapIndexStride,
                                                          0,      info->samplerPushOffset, info->samplerAddressOffset};
    add_samplers(mapping, info->pEmbeddedSampler, info->useCombinedImageSamplerIndex);
}

void vk_read_mapping(struct lower_mapping *mapping, const VkDescriptorSetAndBindingMappingEXT *info)
{
    const VkDescriptorMappingSourceDataEXT *data = &info->sourceData;
    const struct lower_heap_place nothing = {LOWER_MAP_NOTHING};
    *mapping = (struct lower_mapping){info->descriptorSet,
                                      info->firstBinding,
                                      info->bindingCount,
                                      info->resourceMask,
                                      nothing,
                                      nothing,
                                      nothing,
                                      nothing};
    switch (info->source) {
    case VK_DESCRIPTOR_MAPPING_SOURCE_HEAP_WITH_CONSTANT_OFFSET_EXT:
        read_constant_offset(mapping, &data->constantOffset);
        break;
    case VK_DESCRIPTOR_MAPPING_SOURCE_HEAP_WITH_PUSH_INDEX_EXT: read_push_index(mapping, &data->pushIndex); break;
    case VK_DESCRIPTOR_MAPPING_SOURCE_HEAP_WITH_INDIRECT_INDEX_EXT:
        read_indirect_index(mapping, &data->indirectIndex);
        break;
    case VK_DESCRIPTOR_MAPPING_SOURCE_HEAP_WITH_INDIRECT_INDEX_ARRAY_EXT:
        read_index_array(mapping, &data->indirectIndexArray);
        break;
    case VK_DESCRIPTOR_MAPPING_SOURCE_RESOURCE_HEAP_DATA_EXT:
        mapping->resource =
            (struct lower_heap_place){LOWER_MAP_HEAP_DATA, data->heapData.heapOffset, 1, 0, data->heapData.pushOffset};
        break;
    case VK_DESCRIPTOR_MAPPING_SOURCE_HEAP_WITH_SHADER_RECORD_INDEX_EXT:
        read_record_index(mapping, &data->shaderRecordIndex);
        break;
    case VK_DESCRIPTOR_MAPPING_SOURCE_SHADER_RECORD_DATA_EXT:
        mapping->resource = (struct lower_heap_place){
            LOWER_MAP_PUSH_DATA, .push_offset_bytes = data->shaderRecordDataOffset, .in_record = true};
        break;
    case VK_DESCRIPTOR_MAPPING_SOURCE_SHADER_RECORD_ADDRESS_EXT:
        mapping->resource = (struct lower_heap_place){
            LOWER_MAP_PUSH_ADDRESS, .push_offset_bytes = data->shaderRecordAddressOffset, .in_record = true};
        break;
    case VK_DESCRIPTOR_MAPPING_SOURCE_PUSH_DATA_EXT:
        mapping->resource = (struct lower_heap_place){LOWER_MAP_PUSH_DATA, .push_offset_bytes = data->pushDataOffset};
        break;
    case VK_DESCRIPTOR_MAPPING_SOURCE_PUSH_ADDRESS_EXT:
        mapping->resource =
            (struct lower_heap_place){LOWER_MAP_PUSH_ADDRESS, .push_offset_bytes = data->pushAddressOffset};
        break;
    case VK_DESCRIPTOR_MAPPING_SOURCE_INDIRECT_ADDRESS_EXT:
        mapping->resource =
            (struct lower_heap_place){LOWER_MAP_INDIRECT_ADDRESS, .push_offset_bytes = data->indirectAddress.pushOffset,
                                      .address_offset_bytes = data->indirectAddress.addressOffset};
        break;
    default: break; /* Shader records exist only in ray pipelines. */
    }
}
