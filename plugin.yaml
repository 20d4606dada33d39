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
      sha256: 49f9265aa07a84c207bdba8e7f01c22fece8792c0ee435b065ea2bcd662a1438
      bin: kubectl-mljob
    - selector:
        matchLabels:
          os: linux
          arch: arm64
      uri: https://unpublished.invalid/kubectl-mljob-v0.1.0-linux-arm64.tar.gz
      sha256: 565b9611a854dccca56d927661925a841fca98c97de563f5a1a4acfd4bbbce47
      bin: kubectl-mljob
    - selector:
        matchLabels:
          os: darwin
          arch: amd64
      uri: https://unpublished.invalid/kubectl-mljob-v0.1.0-darwin-amd64.tar.gz
      sha256: 88be7bc960cb87c71c54a02834d4f1f81063ffb72210c4d65734d812d87fc301
      bin: kubectl-mljob
    - selector:
        matchLabels:
          os: darwin
          arch: arm64
      uri: https://unpublished.invalid/kubectl-mljob-v0.1.0-darwin-arm64.tar.gz
      sha256: 949a62dddcdaafb7f38f65b015387e7a6a6e8e260d7691bfeff9ea7b2032d348
      bin: kubectl-mljob
    - selector:
        matchLabels:
          os: windows
          arch: amd64
      uri: https://unpublished.invalid/kubectl-mljob-v0.1.0-windows-amd64.tar.gz
      sha256: ff56bb6d5ac711a98c5bc06436b88cfed6311373f06b8b7a695a9060d67cc404
      bin: kubectl-mljob.exe
