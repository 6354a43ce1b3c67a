name: Set up Scoria
description: Installs Scoria, a Vulkan driver for the CPU, and points the job's later steps at it.

inputs:
  archive:
    description: >-
      The path or URL of a tarball from scripts/package. Without one, Scoria is built from the revision that the
      `uses` line names, which takes a few minutes and needs LLVM 19 or later from the runner's distribution.
    default: ""
  sha256:
    description: The tarball's SHA-256. A tarball with another is refused.
    default: ""
  cache:
    description: Whether to keep compiled shaders from one run of the job to the next.
    default: "true"

outputs:
  manifest:
    description: The path of the driver's manifest.
    value: ${{ steps.install.outputs.manifest }}

runs:
  using: composite
  steps:
    - id: install
      shell: bash
      env:
        ARCHIVE: ${{ inputs.archive }}
        SHA256: ${{ inputs.sha256 }}
        CACHE: ${{ inputs.cache }}
      run: '"$GITHUB_ACTION_PATH/install"'
    # A saved cache never changes, so each commit saves its own, and starts from the newest for this build of Scoria.
    - if: steps.install.outputs.cache-folder != ''
      uses: actions/cache@v4
      with:
        path: ${{ steps.install.outputs.cache-folder }}
        key: scoria-${{ steps.install.outputs.build }}-${{ github.job }}-${{ github.sha }}
        restore-keys: scoria-${{ steps.install.outputs.build }}-${{ github.job }}-
