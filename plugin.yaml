# `npm run release` writes the version and the platforms.
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: mljob
spec:
  version: v0.1.0
  shortDescription: Find and repair broken ML jobs
  description: |
    Names the job that has stopped an operator, the field and its author.
    Shows the settings that never reached a job's pods, and where they were
    lost. Fixes, quarantines and restores jobs without stopping their pods,
    with a preview and an undo for every change.
  caveats: |
    For shell completion, save the output of `kubectl mljob completion` as an
    executable file named kubectl_complete-mljob on your PATH.
  platforms:
    - selector:
        matchLabels:
          os: linux
          arch: amd64
      uri: https://unpublished.invalid/kubectl-mljob-v0.1.0-linux-amd64.tar.gz
      sha256: 6d85edc63e04e7fb1e5910978bf04f04f475667d5d3e1ebd376bf49ad6236956
      bin: kubectl-mljob
    - selector:
        matchLabels:
          os: linux
          arch: arm64
      uri: https://unpublished.invalid/kubectl-mljob-v0.1.0-linux-arm64.tar.gz
      sha256: 47db472e0985f4cb34c7bcd25706624b6461efd234674687361a88e8a62c5c96
      bin: kubectl-mljob
    - selector:
        matchLabels:
          os: darwin
          arch: amd64
      uri: https://unpublished.invalid/kubectl-mljob-v0.1.0-darwin-amd64.tar.gz
      sha256: 6ac79b3f057071322f5616014941cc776babd936b36f9168b7a7eff275cd179d
      bin: kubectl-mljob
    - selector:
        matchLabels:
          os: darwin
          arch: arm64
      uri: https://unpublished.invalid/kubectl-mljob-v0.1.0-darwin-arm64.tar.gz
      sha256: 8474c74cf47107a9a9a276a7ffa4b702af0b78211d37c555d400b0c7eaf15741
      bin: kubectl-mljob
    - selector:
        matchLabels:
          os: windows
          arch: amd64
      uri: https://unpublished.invalid/kubectl-mljob-v0.1.0-windows-amd64.tar.gz
      sha256: 436a33957946d8236661695207cdf294fc4964ee32c7a55d6fb207bb08200ab7
      bin: kubectl-mljob.exe
