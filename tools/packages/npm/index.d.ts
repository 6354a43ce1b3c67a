/** The driver's manifest. Put it in VK_DRIVER_FILES and VK_ICD_FILENAMES before Vulkan is first used. */
export function manifestPath(): string;
