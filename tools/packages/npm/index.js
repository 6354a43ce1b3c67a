"use strict";
const path = require("node:path");

/** The driver's manifest. Put it in VK_DRIVER_FILES and VK_ICD_FILENAMES before Vulkan is first used. */
exports.manifestPath = () => path.join(__dirname, "scoria_icd.json");
